"""This measures the accuracy of main-content extraction, beside trafilatura."""

from collections.abc import Iterator
from statistics import fmean

import trafilatura
from selectolax.lexbor import LexborHTMLParser

from benchmarks.support.report import Row, Table, require
from extraction.content import main_content
from extraction.content.model import Model
from extraction.metadata import read_metadata
from extraction.webpage.linked_data import with_linked_data
from tests.support.data import SHARED
from training.examples import examples_of
from training.pages import FOLDS, GoldPage, load_pages
from training.scoring import f1
from training.trainer import held_out

F1_TARGETS = {
    "zh-Hans": 0.94,
    "zh-Hant": 0.95,
    "magic-article": 0.88,
    "magic-forum": 0.80,
    "zyte": 0.96,
    "wcxb": 0.82,
    "all": 0.86,
}


def run() -> Iterator[Table]:
    yield accuracy(real_pages())


def real_pages() -> list[GoldPage]:
    pages = load_pages(SHARED / "data/extraction")
    require(pages, "the pages are missing. Put the data in ../shared, or set TEST_SHARED_DIR.")
    return pages


def accuracy(pages: list[GoldPage]) -> Table:
    scores = [(page, *both_scores(page, model)) for page, model in held_out(pages, examples_of(pages))]
    rows = []
    for group in (*F1_TARGETS, *sorted({page.set for page in pages} - set(F1_TARGETS))):
        members = [pair for page, *pair in scores if group in ("all", page.set, page.lang)]
        require(members, f"the data has no page of {group}.")
        ours, theirs = map(fmean, zip(*members, strict=True))
        cells, target = [group, str(len(members)), f"{ours:.3f}", f"{theirs:.3f}"], F1_TARGETS.get(group)
        rows.append(Row(cells, f"≥ {target}", ours >= target) if target else Row(cells))
    return Table(
        "F1 of the main content",
        f"Markdown against the gold text, over runs of four tokens, averaged by page. {FOLDS}-fold cross-validation: "
        "each page is read by a model trained on no page of its site, and none is trained on daniel-zh.",
        ["Pages of", "Pages", "Kaiwu", "trafilatura"],
        rows,
    )


def both_scores(page: GoldPage, model: Model) -> tuple[float, float]:
    metadata = read_metadata(tree := LexborHTMLParser(page.html), page.url)
    content = main_content(tree, base_url=metadata.base_url, title=metadata.title, model=model)
    ours = with_linked_data(content, metadata, inline_links=True).markdown
    theirs = trafilatura.extract(page.html, output_format="markdown") or ""
    return f1(ours, page.text, page.title), f1(theirs, page.text, page.title)
