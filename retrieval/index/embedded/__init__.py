"""The default indexes live in a folder: Tantivy for text, and a file of vectors."""
