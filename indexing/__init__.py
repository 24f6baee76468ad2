"""Keeps each index in step with the database, which is the truth."""
