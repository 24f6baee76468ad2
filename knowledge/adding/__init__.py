"""Turns files, pages and typed text into drafts that the store can save."""
