"""Keeps each organisation's index in step with its documents."""

from knowledge.indexing.changes import make_searchable
from knowledge.indexing.embedding import vector_progress

__all__ = ["make_searchable", "vector_progress"]
