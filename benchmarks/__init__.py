"""There is one module a topic, each with a `run()` that yields tables. What they share is in `support`."""
