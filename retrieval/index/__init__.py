"""A corpus on disk, searched by words and by meaning."""
