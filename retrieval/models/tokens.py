"""This module estimates a prompt's size without the model's own tokenizer."""

import re

# A token is up to four letters, or any other ASCII character but a space that leads a word.
_ASCII_TOKEN = re.compile(r" ?(?:[A-Z]?[a-z]{1,4}|[A-Z]{1,2})|[\x00-\x7f]")
_BYTES_A_TOKEN = 2  # Of UTF-8 beyond ASCII, so a Chinese character counts as 1.5 tokens.


def estimated_tokens(text: str) -> int:
    """Return a count that errs high for the tokenizers of current models."""
    others, ascii_tokens = _ASCII_TOKEN.subn("", text)
    return ascii_tokens + -(-len(others.encode(errors="replace")) // _BYTES_A_TOKEN)
