"""These functions cut Chinese text into words, with jieba. Its dictionary is in Simplified characters.

The dictionary takes 45 MB, so it is loaded only when a text first needs it.
"""

NAME_TAGS = ("nr", "ns", "nt", "nz")  # The tags of people, places, bodies and other names begin with these.
# The dictionary takes many foreign places for people, so the two cannot be told apart.
PERSON_OR_PLACE_TAGS = ("nr", "nrt", "ns")


def tagged_words(text: str) -> list[tuple[str, str]]:
    """Return each word with its part of speech. Words that the dictionary lacks are guessed."""
    import rjieba

    return rjieba.tag(text)


def dictionary_words(text: str) -> list[str]:
    """Return the text as words of the dictionary, and what is not in it as single characters."""
    import rjieba

    return rjieba.cut(text, False)
