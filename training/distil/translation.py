"""This module translates a token at a time, so that the student also sees queries in another language than their text.

The teacher's word vectors lie close to their translations, which spares us a dictionary. The result mixes two
languages, but the teacher labels it like any other pair.
"""

from collections.abc import Iterable

import torch
from torch.nn import functional

from retrieval.chinese import has_han
from training.distil.pairs import Pair
from training.distil.teacher import Teacher

_NEIGHBOURS = 5  # Some vectors are near to everything, so each is marked down by its likeness to this many.


def token_dictionary(teacher: Teacher, pairs: Iterable[Pair]) -> dict[int, int]:
    """Pair the Chinese tokens and English words in these texts that are each other's nearest."""
    texts = {text for _, text in pairs}
    tokens = teacher.encoder.tokens
    han = {token for text in texts if has_han(text) for token in tokens(_only_han(text), 200)[1:]}
    words = {
        word for text in texts if text.isascii() for word in text.split() if word.isalpha() and len(word) > 2
    }
    english = {pieces[0] for word in words if len(pieces := tokens(word, 4)) == 1}
    sides = [sorted(han), sorted(english)]
    vectors = (teacher.weights["embeddings.word_embeddings.weight"][side] for side in sides)
    first, second = (functional.normalize(each - each.mean(0)) for each in vectors)
    likeness = first @ second.T
    likeness = 2 * likeness - sum(likeness.topk(_NEIGHBOURS, axis).values.mean(axis, True) for axis in (0, 1))
    there, back = (torch.argmax(likeness, axis).tolist() for axis in (1, 0))
    mutual = {sides[0][row]: sides[1][column] for row, column in enumerate(there) if back[column] == row}
    return mutual | {word: token for token, word in mutual.items()}


def _only_han(text: str) -> str:
    return "".join(filter(has_han, text))
