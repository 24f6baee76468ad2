import re

from retrieval.visible import visible

MAX_LENGTH = 1000

_NOT_LETTERS = re.compile(r"[\W_]+")


def tidy(text: str | None) -> str:
    """Return the text as one line of bounded length, with nothing invisible."""
    return " ".join(visible((text or "").strip()[: 10 * MAX_LENGTH]).split())[:MAX_LENGTH]


def letters(text: str) -> str:
    """Drop case, spacing and punctuation, so that two spellings of a text compare equal."""
    return _NOT_LETTERS.sub("", text).lower()


def weight(text: str) -> int:
    """Return a length that is fair between scripts: a Chinese character says about as much as three letters."""
    return len(text.encode(errors="replace"))
