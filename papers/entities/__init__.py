"""The authors and sources that are derived from the imported works."""
