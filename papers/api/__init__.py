"""This is the Sciverse API, under `/v1/papers`."""
