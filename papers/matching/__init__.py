"""This package decides whether two records describe the same work."""
