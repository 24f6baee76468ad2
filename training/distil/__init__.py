"""This package distils the reranker into the student that ships with Kaiwu."""
