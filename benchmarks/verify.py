"""This measures the judge with no language model, on labelled claims and on sentences edited from their sources."""

import random
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from statistics import median
from typing import Any, NamedTuple

import rjieba
from opencc import OpenCC

from benchmarks.support.load import Call, Reply, send
from benchmarks.support.report import Row, Table, require
from retrieval.chinese import has_han, script_of
from retrieval.passages import sentence_spans
from tests.support.data import SHARED, rows
from tests.support.process import KaiwuProcess

CLAIM_SETS = ("rgb-fact-zh", "ocnli", "healthver")
CORPORA = ("drcd", "cmrc2018", "cranfield")
VERDICTS = ("supported", "partial", "unsupported", "inconclusive")
CASES_PER_EDIT = 100
PASSAGES_PER_QUESTION = 4
SEED = 4
SHORTEST_CLAIM = 30  # In UTF-8 bytes: ten Chinese characters.

_PAUSE = re.compile(r"(?<=[，；])|(?<=[,;] )")
_NUMBER = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")
_YEAR = re.compile(r"(?<![\d.])(?:1\d{3}|20\d\d)(?= ?年|[ .,])")
_TO_OTHER_SCRIPT = {"Hant": OpenCC("tw2s"), "Hans": OpenCC("s2tw")}
_TO_OTHER_WORDING = {"Hant": OpenCC("tw2sp"), "Hans": OpenCC("s2twp")}


class Case(NamedTuple):
    claim: str
    source: str


Edit = Callable[[str, str, random.Random], str | None]
Ask = Callable[[Sequence[Case]], list[Reply]]


def unchanged(sentence: str, source: str, chance: random.Random) -> str:
    return sentence


def convert(converters: dict[str, OpenCC], sentence: str, source: str, chance: random.Random) -> str | None:
    script = script_of(source) if has_han(sentence) else None
    return str(converters[script].convert(sentence)) if script else None


def drop_clause(which: slice, sentence: str, source: str, chance: random.Random) -> str | None:
    clauses = _PAUSE.split(sentence)
    choices = range(len(clauses))[which]
    if len(clauses) < 2 or not choices:
        return None
    del clauses[chance.choice(choices)]
    return "".join(clauses).rstrip("，；,; ")


def change_number(sentence: str, source: str, chance: random.Random) -> str | None:
    """To a neighbour, a multiple or another number of the same source."""
    numbers = list(_NUMBER.finditer(sentence))
    if not numbers:
        return None
    old = chance.choice(numbers)
    whole, point, fraction = old[0].replace(",", "").partition(".")
    nearby = [int(whole) + 1, int(whole) + chance.randint(2, 9), abs(int(whole) - 1), int(whole) * 2]
    elsewhere = chance.choice(_NUMBER.findall(source))
    choices = [*(f"{number}{point}{fraction}" for number in nearby), elsewhere, elsewhere]
    value = float(old[0].replace(",", ""))
    new = chance.choice([number for number in choices if float(number.replace(",", "")) != value])
    return sentence[: old.start()] + new + sentence[old.end() :]


def change_year(sentence: str, source: str, chance: random.Random) -> str | None:
    if not (years := list(_YEAR.finditer(sentence))):
        return None
    old, shift = chance.choice(years), chance.choice([-1, 1]) * chance.randint(1, 10)
    return f"{sentence[: old.start()]}{int(old[0]) + shift}{sentence[old.end() :]}"


def held_out(path: str) -> list[dict[str, Any]]:
    """Return the last third of a set. Claims about one question stay together."""
    everything = rows(f"data/retrieval/{path}.jsonl.gz")
    keys = [str(row["id"]).removesuffix(f"-{row.get('label')}") for row in everything]
    distinct = list(dict.fromkeys(keys))
    last = set(distinct[len(distinct) * 2 // 3 :])
    return [row for row, key in zip(everything, keys, strict=True) if key in last]


# Each edit, the verdict that it should get, and how often.
EDITS: dict[str, tuple[Edit, str, float]] = {
    "word for word": (unchanged, "supported", 1),
    "other script": (partial(convert, _TO_OTHER_SCRIPT), "supported", 0.9),
    "other script and wording": (partial(convert, _TO_OTHER_WORDING), "supported", 0.9),
    "first clause dropped": (partial(drop_clause, slice(1)), "supported", 0.9),
    "middle clause dropped": (partial(drop_clause, slice(1, -1)), "supported", 0.9),
    "last clause dropped": (partial(drop_clause, slice(-1, None)), "supported", 0.9),
    "a year changed": (change_year, "unsupported", 0.9),
    "one number changed": (change_number, "unsupported", 0.95),
}


def edited(corpus: str, edit: Edit) -> list[Case]:
    """At most one sentence from each document."""
    chance, cases = random.Random(SEED), []
    sources = [row["text"] for row in held_out(f"{corpus}/corpus")]
    for source in chance.sample(sources, len(sources)):
        claims = [edit(source[start:end], source, chance) for start, end in sentence_spans(source)]
        if usable := [claim for claim in claims if claim and len(claim.encode()) >= SHORTEST_CLAIM]:
            cases.append(Case(chance.choice(usable), source))
        if len(cases) == CASES_PER_EDIT:
            break
    return cases


def labelled(name: str, labels: Sequence[str]) -> list[Case]:
    path = f"{name}/claims"
    claims = rows(f"data/retrieval/{path}.jsonl.gz") if name == "rgb-fact-zh" else held_out(path)
    return [Case(row["claim"], row["evidence"]) for row in claims if row["label"] in labels]


def run() -> Iterator[Table]:
    require((SHARED / "data").is_dir(), "the evaluation data is not in ../shared or TEST_SHARED_DIR")
    with KaiwuProcess() as server:
        ask = partial(verify, server.url, server.create_key(credits=1_000_000, rate=100_000))
        yield claims_table(ask)
        yield answers_table(ask)
        yield edits_table(ask)


def verify(url: str, key: str, cases: Sequence[Case]) -> list[Reply]:
    headers = {"Authorization": f"Bearer {key}"}
    replies = send(
        [Call(f"{url}/v1/verify", {"claim": claim, "texts": [text]}, headers) for claim, text in cases]
    )
    failed = [reply for reply in replies if reply.status != 200]
    require(not failed, f"{len(failed)} requests failed, such as: {failed[:1]}")
    return replies


def shares(replies: Sequence[Reply]) -> dict[str, float]:
    counts = Counter(reply.json()["verdict"] for reply in replies)
    return {verdict: counts[verdict] / len(replies) for verdict in VERDICTS}


def cells(replies: Sequence[Reply]) -> list[str]:
    milliseconds = median(reply.seconds for reply in replies) * 1000
    return [str(len(replies)), *(f"{share:.1%}" for share in shares(replies).values()), f"{milliseconds:.0f}"]


def claims_table(ask: Ask) -> Table:
    results = []
    for name in CLAIM_SETS:
        wrong, right = ask(labelled(name, ["refuted", "not_enough"])), ask(labelled(name, ["supported"]))
        is_met = shares(wrong)["supported"] <= 0.02
        results.append(Row([name, "refuted or not enough", *cells(wrong)], "supported ≤ 2%", is_met))
        target = ("supported ≥ 35%", shares(right)["supported"] >= 0.35) if name == "rgb-fact-zh" else ()
        results.append(Row([name, "supported", *cells(right)], *target))
    method = (
        "Each claim against its own evidence: the last third of ocnli and healthver, and all of rgb-fact-zh. "
        "The rules were written with that set in view, so its figure is not a held-out one."
    )
    return Table("Labelled claims", method, ["Set", "Label", "Claims", *VERDICTS, "Median ms"], results)


def rivals(answer: str, passage: str) -> list[str]:
    """Return the passage's dates, numbers or names, whichever the answer is."""
    if re.search("[年月]", answer):
        return re.findall(r"(?:\d{4}年)?\d+月\d+日", passage)
    if re.search(r"\d", answer):
        return re.findall(r"\d[\d.]*[万亿%]?", passage)
    return [word for word, tag in rjieba.tag(passage) if tag[:2] in ("nr", "ns", "nt", "nz") and word[1:]]


def answers_table(ask: Ask) -> Table:
    right, wrong = list[Case](), list[Case]()
    for row in held_out("rgb-zh/rerank"):
        for passage in [each["text"] for each in row["candidates"] if each["relevant"]][
            :PASSAGES_PER_QUESTION
        ]:
            if answer := next((each for each in row["answers"] if each in passage), None):
                right.append(Case(f"{row['query']} {answer}", passage))
                wrong += [
                    Case(f"{row['query']} {rival}", passage)
                    for rival in dict.fromkeys(rivals(answer, passage))
                    if rival not in row["query"] and not any(rival in a or a in rival for a in row["answers"])
                ]
    refused = ask(wrong)
    results = [
        Row(["Its answer", *cells(ask(right))]),
        Row(["A rival", *cells(refused)], "supported ≤ 2%", shares(refused)["supported"] <= 0.02),
    ]
    method = (
        "The last third of rgb-zh, which the rules have not seen: a question followed by its answer, or by another "
        "date, number or name of the same passage. Many passages hold the answer without stating it."
    )
    return Table("Questions with answers", method, ["Followed by", "Claims", *VERDICTS, "Median ms"], results)


def edits_table(ask: Ask) -> Table:
    results = []
    for name, (edit, verdict, least) in EDITS.items():
        for corpus in CORPORA:
            if replies := ask(edited(corpus, edit)):
                is_met = shares(replies)[verdict] >= least
                results.append(Row([name, corpus, *cells(replies)], f"{verdict} ≥ {least:.0%}", is_met))
    method = (
        "A seeded sentence from each held-out document, edited, against its whole document. OpenCC changes the "
        "script and wording. A number becomes a neighbour, its double or another number of the document."
    )
    return Table("Edited sentences", method, ["Edit", "Corpus", "Claims", *VERDICTS, "Median ms"], results)
