"""This package searches a corpus by words and by meaning.

Unless a comment says otherwise, its weights and thresholds were set by judgement while watching the figures of
benchmarks/knowledge.py and benchmarks/papers.py. No command fits them.
"""
