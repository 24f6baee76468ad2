"""This app holds the operator's scholarly corpus: importing, merging, indexing and searching it.

Unless a comment says otherwise, its limits and batch sizes were chosen by judgement.
"""
