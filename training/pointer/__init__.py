"""This package teaches a copy of three of the reranker's layers to point at an answer."""
