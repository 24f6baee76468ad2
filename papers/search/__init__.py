"""These operations on the corpus are the same through every door."""
