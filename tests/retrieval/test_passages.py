import itertools
import tracemalloc

from hypothesis import given, settings
from hypothesis import strategies as st

from retrieval.bm25 import Terms
from retrieval.passages import PASSAGE_SIZE, best_passages, sentence_spans

PIECES = [
    "颱風",
    "台风",
    "。",
    "！」",
    ". ",
    "\n",
    " ",
    "，",
    "Dr. ",
    "3.14",
    "tea",
    "𠮷",
    "👩‍💻",
    "字" * 250,
    "x" * 700,
]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=40).map("".join)


@given(texts)
@settings(derandomize=True, max_examples=200, deadline=None)
def test_sentences_lose_nothing_but_space(text):
    sentences = [text[start:end] for start, end in sentence_spans(text)]
    assert "".join("".join(sentences).split()) == "".join(text.split())
    assert all(0 < len(sentence.encode()) <= PASSAGE_SIZE for sentence in sentences)


@given(texts, texts)
@settings(derandomize=True, max_examples=200, deadline=None)
def test_passages_slice_back_and_never_overlap(query, text):
    passages = sorted(best_passages(Terms(query), text, 3), key=lambda passage: passage.start)
    assert bool(passages) == bool(text.strip())
    assert all(text[p.start : p.end] == p.text and 0 <= p.score <= 1 for p in passages)
    assert all(a.end <= b.start for a, b in itertools.pairwise(passages))


def test_sentences_end_where_a_reader_would_end_them():
    text = "Dr. Lin paid 3.5 dollars, e.g. for tea. 他說：「很好！」真的嗎?是的。\n1. First item"
    assert [text[start:end] for start, end in sentence_spans(text)] == [
        "Dr. Lin paid 3.5 dollars, e.g. for tea.",
        "他說：「很好！」",
        "真的嗎?",
        "是的。",
        "1. First item",
    ]


def test_the_best_passage_is_found_across_scripts_and_word_forms():
    filler = "這一句說的是別的事情。" * 60
    text = f"{filler}颱風假由地方政府宣布。{filler} The bridges were closing early. {filler}"
    assert "颱風假由地方政府宣布" in best_passages(Terms("谁宣布台风假"), text, 1)[0].text
    assert "bridges were closing" in best_passages(Terms("which bridge closed"), text, 1)[0].text


def test_a_long_page_takes_little_memory_and_a_run_of_marks_little_time():
    text = "短句。\n" * 100_000 + "凍頂烏龍茶產於南投鹿谷。" + "?" * 300_000 + "a"
    query = "冻顶乌龙茶" + "".join(map(chr, range(0x5000, 0x5090)))
    tracemalloc.start()
    (passage,) = best_passages(Terms(query), text, 1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert ("凍頂烏龍茶" in text[passage.start : passage.end], peak < 80_000_000) == (True, True)
    assert len(sentence_spans("?" * 300_000 + "a")) == 501
