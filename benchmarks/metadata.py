"""This measures titles, dates and walls on the sample pages, beside trafilatura."""

import time
from collections.abc import Callable, Iterator
from typing import Any

from selectolax.lexbor import LexborHTMLParser
from trafilatura import extract_metadata

from benchmarks.support.report import Row, Table, require
from extraction.document import Unreadable
from extraction.metadata import read_metadata
from extraction.metadata.strings import letters
from extraction.nesting import check_nesting
from extraction.reader import read_document
from extraction.walls import wall_in
from extraction.walls.phrases import WALL
from tests.support.data import SHARED, rows

Page = dict[str, Any]
Answer = tuple[str | None, str | None]  # A title and a date.


def run() -> Iterator[Table]:
    pages = [page for path in sorted((SHARED / "data/extraction").glob("*.jsonl.gz")) for page in rows(path)]
    require(pages, "the sample pages are not in ../shared or TEST_SHARED_DIR")
    walls = sum(map(_is_taken_for_a_wall, pages))
    method = (
        f"{len(pages)} pages, of which {walls} are taken for walls or script shells. A title is right if its "
        "letters and digits are the gold title's. trafilatura's time includes a parse; Kaiwu's shares the "
        "content's, and includes the checks for walls and nesting."
    )
    columns = ["", "Chinese titles", "English titles", "Dates right", "Wrong", "None", "CPU-ms a page"]
    yield Table(
        "Metadata", method, columns, [_row("Kaiwu", pages, _ours), _row("trafilatura", pages, _theirs)]
    )


def _ours(page: Page) -> tuple[Answer, float]:
    tree = LexborHTMLParser(page["html"])
    start = time.process_time()
    check_nesting(page["html"])
    found = read_metadata(tree, page["url"])
    wall_in(found.title, page["text"])
    return (found.title, found.published), time.process_time() - start


def _theirs(page: Page) -> tuple[Answer, float]:
    start = time.process_time()
    found = extract_metadata(page["html"], default_url=page["url"])
    return (found.title, found.date), time.process_time() - start


def _row(name: str, pages: list[Page], read: Callable[[Page], tuple[Answer, float]]) -> Row:
    answers, seconds = zip(*map(read, pages), strict=True)
    titles: dict[bool, list[bool]] = {True: [], False: []}
    dates: list[bool | None] = []
    for page, (title, day) in zip(pages, answers, strict=True):
        if page.get("title"):
            titles[page["lang"].startswith("zh")].append(letters(title or "") == letters(page["title"]))
        if page.get("date"):
            dates.append(day == page["date"][:10] if day else None)
    shares = [f"{sum(right)}/{len(right)}" for right in titles.values()]
    counts = [str(dates.count(outcome)) for outcome in (True, False, None)]
    return Row([name, *shares, *counts, f"{1000 * sum(seconds) / len(pages):.1f}"])


def _is_taken_for_a_wall(page: Page) -> bool:
    try:
        read_document(page["html"].encode(errors="replace"), "text/html; charset=utf-8", page["url"])
    except Unreadable as reason:
        return reason.code in (*WALL.groupindex, "needs_browser")
    return False
