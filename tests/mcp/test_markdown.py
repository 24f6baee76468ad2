import random

from mcp.markdown import ResultPart, document, listing


def test_any_texts_fit_the_limit_and_each_is_represented():
    chance = random.Random(5)
    for _ in range(150):
        words = ["茶", "word ", "。", "\n", "\n\n", "\r\n", "\u2028", "## [9]"]
        sections = [
            ResultPart(
                f"## [{n}]",
                "x" + "".join(chance.choices(words, k=chance.choice([0, 5, 300, 3000]))),
                lambda shown: f"start={shown}",
                continues=chance.random() < 0.3,
                weight=chance.choice([1, 1, 3]),
            )
            for n in range(chance.randint(1, 8))
        ]
        limit = chance.randint(2000, 9000)
        text = document(sections, ["end"], limit)
        assert len(text) <= limit
        assert all(f"{section.head}\n> x" in text for section in sections)
        assert sum(line.startswith("##") for line in text.splitlines()) == len(sections)


def test_what_a_short_text_leaves_goes_to_the_long_ones():
    text = document(
        [ResultPart("A", "一句話。" * 2000), ResultPart("B", "short"), ResultPart("C", "另一句。" * 9000)],
        ["end"],
        4000,
    )
    long_lines = [len(line) for line in text.splitlines() if len(line) > 1900]
    assert "> short\n\nC" in text
    assert len(long_lines) == 2
    assert max(long_lines) - min(long_lines) <= 4


def test_a_tiny_limit_still_makes_progress():
    assert "start=58" in document([ResultPart("A", "a" * 500, lambda shown: f"start={shown}")], [], 1)


def test_a_listing_of_any_length_fits_the_limit_and_loses_only_its_end():
    chance = random.Random(7)
    for _ in range(60):
        count, limit = chance.choice([1, 5, 200]), chance.randint(600, 15_000)
        texts = chance.choices(["", "短。", "word\n" * 20, "A sentence. " * 100], k=count)
        sections = [
            ResultPart(f"## [{n}] {'t' * chance.randrange(200)}", text) for n, text in enumerate(texts)
        ]
        text = listing(sections, ["end"], limit, chance.choice([60, 300]))
        heads = [line for line in text.splitlines() if line.startswith("##")]
        assert len(text) <= limit
        assert heads == [section.head for section in sections[: max(len(heads), 1)]]
        assert (f" {len(heads)} " in text.splitlines()[-2]) or len(heads) == count
