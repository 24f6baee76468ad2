"""Builds the model in `extraction/content`. Not part of the installed package."""
