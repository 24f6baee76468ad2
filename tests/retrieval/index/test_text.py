"""What every kind of text index promises."""

import math
import random

import pytest

from retrieval.index.conditions import (
    EVERYTHING,
    AllOf,
    Among,
    AnyOf,
    Between,
    Is,
    Mentions,
    Not,
    Phrase,
    Pieces,
    StartsWith,
)
from retrieval.index.embedded.text import writing
from retrieval.index.listing import Order, RowListing, Spread
from retrieval.index.rows import DOCUMENT, IndexEntry, row_of
from retrieval.index.text import WriterBusy
from tests.retrieval.index.conftest import FIELDS

PATHS = ["/a", "/a/b", "/文件/.*", "/文件/" + "長" * 480, "/b", ""]
WORDS = ["apples", "颱風", "pear"]
NAMES = ["mei ling chen", "chen mei", "ling"]


def any_leaf(chance):
    """A condition, and a plain function that tests the same."""
    path, year, word = chance.choice(PATHS), chance.randrange(2000, 2010), chance.choice(WORDS)
    prefix, paths = path[: chance.choice([2, 5, 500])], tuple(chance.sample(PATHS, chance.randrange(3)))
    phrase, span = chance.choice(["mei ling", "ling chen", "chen chen", "mei"]), chance.choice([0, 3])
    leaves = [
        (Is("path", path), lambda e: path in e.values["path"]),
        (Among("path", paths), lambda e: e.values["path"][0] in paths),
        (StartsWith("path", prefix), lambda e: e.values["path"][0].startswith(prefix)),
        (Pieces("path", ("/", "b")), lambda e: e.values["path"][0] in ("/a/b", "/b")),
        (Pieces("path", ("/文", ".*")), lambda e: e.values["path"][0] == "/文件/.*"),
        (Between("year", year, year + span), lambda e: year <= e.values["year"][0] <= year + span),
        (Between("impact", None, None), lambda e: bool(e.values["impact"])),
        (Between("impact", math.nextafter(0.1, 1), None), lambda e: max([0, *e.values["impact"]]) > 0.1),
        (Phrase("names", tuple(phrase.split())), lambda e: any(phrase in each for each in e.values["names"])),
        (Mentions(word), lambda e: word in e.text),
        (Mentions("!"), lambda e: True),
    ]
    return chance.choice(leaves)


def any_condition(chance, depth):
    kind = chance.randrange(5) if depth else None
    if kind not in range(3):
        return any_leaf(chance)
    parts = [any_condition(chance, depth - 1) for _ in range(chance.randrange(4) if kind else 1)]
    trees = tuple(tree for tree, _test in parts)
    if not kind:
        return Not(trees[0]), lambda e: not parts[0][1](e)
    tree, joined = (AllOf, all) if kind == 1 else (AnyOf, any)
    return tree(trees), lambda e: joined(test(e) for _tree, test in parts)


def any_values(chance):
    return {
        "path": [chance.choice(PATHS)],
        "year": [chance.randrange(2000, 2012)],
        "impact": chance.sample([0.1, 2.5], chance.randrange(2)),
        "names": chance.sample(NAMES, chance.randrange(3)),
    }


def documents(rows):
    return [row.document for row in rows]


def walked(index, listing, size):
    found = (page := index.page(listing, size)).rows
    while page.end:
        found += (page := index.page(listing, size, after=page.end)).rows
    return documents(found)


def test_any_filter_tree_keeps_exactly_the_documents_that_pass_it(scratch):
    chance = random.Random(1)
    entries = [
        IndexEntry(n, "1", "", f"common {chance.choice(WORDS)}", any_values(chance)) for n in range(60)
    ]
    index = scratch.holding(entries)
    for _ in range(200):
        tree, passes = any_condition(chance, 3)
        assert set(index.by_words({"common": 1}, tree, 100)) == {e.document for e in entries if passes(e)}, (
            tree
        )


def test_long_lists_deep_trees_and_long_values_filter_exactly(scratch):
    long = "長" * 12_000
    index = scratch.write(row_of(n, [long], {"year": [n], "path": [f"{long}{n}"]}) for n in range(3))
    years, deep = AnyOf(tuple(Between("year", n, n) for n in range(1, 3000))), Is("year", 0)
    for n in range(64):
        deep = Not(AllOf((Not(Is("year", -n - 1)), deep)))
    conditions = [years, deep, Among("year", tuple(range(2, 70_000))), Is("path", f"{long}1")]
    assert [index.count(RowListing(each)) for each in conditions] == [2, 1, 1, 1]
    assert index.count(RowListing(StartsWith("path", long[:2000]))) == 3


def test_cursors_pages_and_counts_reach_any_depth(scratch):
    def values(n):
        return {"year": [2**62 + n % 7] * (n % 5 > 0), "impact": [n % 3 / 2] * (n % 4 > 0)}

    def place(n):
        return [-min(values(n)["year"] or [-math.inf]), min(values(n)["impact"] or [math.inf]), n]

    numbers = range(10_500)
    index = scratch.write(row_of(n, ["kiwi"] * (1 + n % 3), values(n)) for n in numbers)
    ordered = RowListing(
        EVERYTHING, order=(Order("year", True), Order("impact", False), Order(DOCUMENT, False))
    )
    relevant, expected = RowListing(EVERYTHING, {"kiwi": 1}), sorted(numbers, key=place)
    assert index.count(ordered) == index.count(relevant) == 10_500
    assert walked(index, ordered, 1700) == expected
    assert documents(index.page(ordered, 25, skip=9990).rows) == expected[9990:10_015]
    by_relevance = walked(index, relevant, 1700)
    assert by_relevance == sorted(numbers, key=lambda n: -(n % 3))
    assert documents(index.page(relevant, 5, after=[10_100]).rows) == by_relevance[10_100:10_105]


def test_any_sort_is_walked_in_order_over_several_commits(scratch):
    chance, choices = random.Random(2), {"year": [-1, 0, 2020], "impact": [0.0, 0.5, 2.0]}
    values = [
        {name: chance.sample(some, chance.randrange(2)) for name, some in choices.items()} for _ in range(90)
    ]
    for start in (0, 30, 60):
        index = scratch.write(row_of(n, [], values[n]) for n in range(start, start + 30))
    for where, kept in [(EVERYTHING, range(90)), (Between(DOCUMENT, 20, None), range(20, 90))] * 4:
        keys = [(name, chance.choice([1, -1])) for name in chance.sample(list(choices), chance.randint(1, 2))]
        order = (*(Order(name, sign < 0) for name, sign in keys), Order(DOCUMENT, False))
        places = {
            n: [min([math.inf, *(sign * v for v in values[n][name])]) for name, sign in keys] for n in kept
        }
        listing, expected = RowListing(where, order=order), sorted(kept, key=places.get)
        assert walked(index, listing, 13) == expected, order
        for skip in range(0, 100, 11):
            assert documents(index.page(listing, 13, skip=skip).rows) == expected[skip : skip + 13], order


def test_scores_are_bm25(scratch):
    index = scratch.write(row_of(n, [word, "tree"], {}) for n, word in enumerate(["kiwi", "fig", "fig"]))
    found = index.by_words({"kiwi": 1, "fig": 0.5}, Not(Is(DOCUMENT, 2)), 5)
    assert [index.holders(term) for term in ("kiwi", "fig", "plum")] == [1, 2, 0]
    assert [each.score for each in found.values()] == pytest.approx([math.log(8 / 3), math.log(1.6) / 2])
    assert found[0].score == pytest.approx(index.full_score(["kiwi"]))


def test_a_long_document_does_not_fill_the_list(scratch):
    book = IndexEntry(1, "1", "", "Kiwi kiwi kiwi kiwi. " * 9000, {})
    index = scratch.holding([book, IndexEntry(2, "1", "", "A note on one kiwi among other fruit.", {})])
    assert list(index.by_words({"kiwi": 1}, EVERYTHING, 2)) == [1, 2]


def test_a_whole_has_only_so_many_places(scratch):
    index = scratch.write(row_of(n, ["kiwi"] * (3 - n // 64), {}) for n in range(130))
    assert list(index.by_words({"kiwi": 1}, EVERYTHING, 5, Spread(6, 2))) == [0, 1, 64, 65, 128]


def test_thousands_of_passages_find_their_documents_and_texts(scratch):
    index = scratch.holding(IndexEntry(n, "7", "", f"Note {max(n, 9)}.", {"year": [n]}) for n in range(1500))
    texts = index.texts_for_embedder(index.passage_keys.tolist())
    scores = {key: int(text[5:-1]) / 2000 for key, text in texts.items()}
    found = index.by_passages(scores, Between("year", None, 1000), 2)
    assert {n: each.score for n, each in found.items()} == pytest.approx({1000: 0.5, 999: 0.4995})
    assert (len(texts), index.read(found[999].address)[0]) == (1491, "7")
    assert [texts[key] for key in index.passage_keys_where(Between("year", 0, 9)).tolist()] == ["Note 9."]


def test_a_replaced_document_leaves_nothing_behind(scratch):
    scratch.holding([IndexEntry(n, "1", "", "Kiwi kiwi. " * 900, {}) for n in (1, 2)])
    index = scratch.write(IndexEntry(1, "2", "", "Fig.", {}).rows(), removed=[1, 2])
    assert (index.size, list(index.by_words({"kiwi": 1, "fig": 1}, EVERYTHING, 5))) == (1, [1])


def test_a_large_index_skips_a_common_character_unless_it_stands_alone(scratch):
    index = scratch.holding(IndexEntry(n, "1", "", "人工，貓" if n else "工人", {}) for n in range(2100))
    assert list(index.worth_asking({"工": 1, "人": 1, "工人": 1, "猫": 1})) == ["工人", "猫"]


def test_a_second_writer_to_a_folder_is_refused(tmp_path):
    with writing(tmp_path, FIELDS), pytest.raises(WriterBusy), writing(tmp_path, FIELDS):
        pass
