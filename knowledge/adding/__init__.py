"""This package turns files, pages and typed text into drafts that the store can save."""
