"""Decides whether two records describe the same work."""
