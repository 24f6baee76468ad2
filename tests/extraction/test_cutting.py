import random

import pytest

from extraction.cutting import cut

PARTS = ["茶", "高山", "word", " ", "\n", "\n\n", "。", "」", ". ", "，", "😀", "𠮷", "3.14", "x" * 700]


@pytest.mark.parametrize("seed", range(40))
def test_the_pieces_move_forward_fit_and_join_back_to_the_whole(seed):
    chance = random.Random(seed)
    text = "".join(chance.choices(PARTS, k=chance.randrange(300)))
    pieces, start = [], 0
    while start is not None:
        limit = chance.choice([1, 2, 3, 10, 100, 5000])
        piece = cut(text, start=start, max_chars=limit)
        assert len(piece.text) <= limit
        assert piece.next_start is None or start < piece.next_start == start + len(piece.text) < len(text)
        assert piece.next_start is None or len(piece.text) >= limit / 2
        pieces.append(piece.text)
        start = piece.next_start
    assert "".join(pieces) == text


@pytest.mark.parametrize(
    ("text", "limit", "first"),
    [
        ("The first paragraph.\n\nOne. Two. Three.", 33, "The first paragraph.\n\n"),
        ("- apples and pears\n- one. two. three", 30, "- apples and pears\n"),
        ("他說：「今天天氣很好。」我們出門，去看海。", 18, "他說：「今天天氣很好。」"),
        ("It is a long way off. Pi is 3.14 or so", 32, "It is a long way off. "),
        ("words with no end to them", 15, "words with no "),
        ("一二三四五六七八九十", 4, "一二三四"),
        ("短。", 2, "短。"),
    ],
)
def test_a_piece_ends_at_the_cleanest_break(text, limit, first):
    assert cut(text, max_chars=limit).text == first
