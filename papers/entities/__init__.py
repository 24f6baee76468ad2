"""Authors and sources are derived from the imported works."""
