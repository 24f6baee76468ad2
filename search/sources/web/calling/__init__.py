"""This package calls the engines: which one gets which query, how long it is awaited, and when it rests."""
