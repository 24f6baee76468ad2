"""This measures whether the top passage of a long Traditional article holds the answer to a Simplified question."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import mean

from opencc import OpenCC

from benchmarks.support.relevance import held_out, with_models
from benchmarks.support.report import Row, Table
from tests.support.corpus import documents, questions
from tests.support.engines import hit
from tests.support.web import Site, article

QUESTIONS = 500


def run() -> Iterator[Table]:
    paragraphs, title_of = defaultdict(list), {}
    for document in documents("drcd"):
        paragraphs[document.title].append(document.text)
        title_of[document.id] = document.title
    simplify, found, sizes = OpenCC("tw2sp").convert, [], []
    with Site() as site, with_models() as rig:
        url_of = {
            title: site.page(f"/{n}", article(title, *texts))
            for n, (title, texts) in enumerate(paragraphs.items())
        }
        for question in held_out(questions("drcd"))[:QUESTIONS]:
            title = title_of[next(iter(question.relevant))]
            rig.engines[0].results = [hit(url_of[title], title, paragraphs[title][0][:120])]
            results = rig.search(simplify(question.text), search_depth="advanced", chunks_per_source=1)[
                "results"
            ]
            passage = results[0]["content"] if results else ""
            found.append(any(answer in passage for answer in question.answers))
            sizes.append((len(passage), sum(map(len, paragraphs[title]))))
    method = (
        f"{len(found)} DRCD questions from the odd rows, converted to Simplified. An `advanced` search reads the whole "
        f"article ({mean(size for _, size in sizes):,.0f} characters on average) and returns one passage "
        f"({mean(size for size, _ in sizes):.0f})."
    )
    row = Row(["Passages that hold the answer", f"{mean(found):.3f}"], "≥ 0.95", mean(found) >= 0.95)
    yield Table("Passages", method, ["Measure", "Kaiwu"], [row])
