"""This package keeps each shelf's indexes in step with the database, and retrieves from them.

A shelf is a set of documents with indexes of its own: one organisation's knowledge, or a collection of papers.
Unless a comment says otherwise, the times and batch sizes here were chosen by judgement.
"""
