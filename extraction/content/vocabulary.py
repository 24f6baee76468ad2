"""The words that say what a part of a page is for."""


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())
