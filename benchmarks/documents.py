"""This module measures how faithfully and how cheaply files are read."""

import json
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from typing import Any

import pypdfium2

from benchmarks.support.file_cost import RUNS, best_seconds, cost, read_path
from benchmarks.support.report import Row, Table, require
from benchmarks.support.word_f1 import word_f1
from extraction.document import Unreadable
from tests.extraction.formats import samples as untyped_samples
from tests.support.clients import python_env
from tests.support.data import SHARED

DOCUMENTS = SHARED / "data/documents"
MARKITDOWN = "markitdown[docx,pptx,xlsx]==0.1.10"
MAX_GROWTH = 15  # At ten times the size. The rest is room for caches and noise.

samples: Any = untyped_samples

_TIME_MARKITDOWN = f"""
import json, sys, time
from markitdown import MarkItDown

def seconds(path, convert=MarkItDown().convert):
    start = time.process_time()
    try:
        convert(path)
    except Exception:
        return 0
    return time.process_time() - start

print(json.dumps([min(seconds(path) for _ in range({RUNS})) for path in sys.argv[1:]]))
"""
# Each makes a file of so many paragraphs or rows, which LibreOffice also saves in the other formats.
_MAKERS = {
    "docx": (lambda size: _long_text(size // 12), ("doc", "odt", "rtf")),
    "xlsx": (samples.book, ("xls", "ods")),
    "pptx": (lambda size: samples.deck(size // 50), ("ppt", "odp")),
    "csv": (lambda size: _lines(size).encode("cp950"), ()),
    "json": (lambda size: json.dumps(_lines(size).split()).encode(), ()),
    "epub": (lambda size: samples.epub(*["<p>港口在星期一重新開放。</p>" * 100] * (size // 100 + 1)), ()),
    "eml": (lambda size: samples.letter(_lines(size), {"a.csv": _lines(size).encode()}), ()),
    "zip": (lambda size: samples.zip_of({f"{n}.csv": _lines(50) for n in range(size // 50 + 1)}), ()),
}
_SIZES = (12, 600, 6000)  # The first only warms the process.


def run() -> Iterator[Table]:
    require(DOCUMENTS.is_dir(), "the sample files are not in ../shared or TEST_SHARED_DIR")
    yield office_accuracy()
    yield pdf_accuracy()
    yield office_speed()
    yield office_growth()
    yield pdf_growth()


def office_accuracy() -> Table:
    scores = {kind: list(map(_score, _files(kind))) for kind in ("docx", "xlsx", "pptx", "odf", "csv")}
    scores["All but docx"] = [each for kind, some in scores.items() if kind != "docx" for each in some]
    rows = []
    for kind, some in scores.items():
        target = 0.97 if kind == "docx" else 0.88
        rows.append(Row([kind, str(len(some)), f"{mean(some):.3f}"], f"≥ {target}", mean(some) >= target))
    method = "Word F1 of the Markdown, averaged by file, against Docling's own output for its test files."
    return Table("Office files", method, ["Kind", "Files", "Word F1"], rows)


def office_speed() -> Table:
    python, rows = python_env(MARKITDOWN), []
    for kind in ("docx", "xlsx", "pptx"):
        paths = _files(kind)
        timed = json.loads(subprocess.check_output([python, "-W", "ignore", "-c", _TIME_MARKITDOWN, *paths]))
        pairs = [(best_seconds(path), seconds) for path, seconds in zip(paths, timed, strict=True) if seconds]
        ours, theirs = (1000 * mean(side) for side in zip(*pairs, strict=True))
        cells = [kind, str(len(pairs)), f"{ours:.1f}", f"{theirs:.1f}", f"{ours / theirs:.2f}"]
        rows.append(Row(cells, "≤ 0.2", ours <= 0.2 * theirs))
    method = (
        f"CPU-ms a file, the best of {RUNS} runs in a warm process, on the files that {MARKITDOWN} can read."
    )
    return Table(
        "Office files beside markitdown", method, ["Kind", "Files", "Kaiwu", "markitdown", "Ratio"], rows
    )


def office_growth() -> Table:
    rows = []
    with TemporaryDirectory() as folder:
        for kind, (make, others) in _MAKERS.items():
            paths = [Path(folder, f"{size}.{kind}") for size in _SIZES]
            for path, size in zip(paths, _SIZES, strict=True):
                path.write_bytes(make(size))
            rows.append(_growth_row(*paths))
            rows += [_growth_row(*_saved_as(other, paths)) for other in others if shutil.which("soffice")]
    method = (
        f"Made-up files of about {_SIZES[1]:,} and {_SIZES[2]:,} paragraphs or rows, or a fiftieth as many slides. "
        "Memory is the rise in the process's peak, counted as at least 1 MB. The old formats, RTF and OpenDocument "
        "are measured only if LibreOffice is there to make them."
    )
    columns = ["Format", "CPU-ms at ten times", "MB at ten times", "Growth in time", "Growth in memory"]
    return Table("Files at ten times the size", method, columns, rows)


def pdf_accuracy() -> Table:
    scores = list(map(_score, _files("pdf")))
    row = Row([str(len(scores)), f"{mean(scores):.3f}"], "≥ 0.965", mean(scores) >= 0.965)
    method = "Word F1 of the Markdown, averaged by file, against Docling's own output for its test files."
    return Table("PDF", method, ["Files", "Word F1"], [row])


def pdf_growth() -> Table:
    rows = []
    with TemporaryDirectory() as folder:
        for sample in ("pdf/picture_classification.pdf", "chinese-pdf/issue-336-example.pdf"):
            paths = [Path(folder, f"{pages}.pdf") for pages in (1, 20, 200)]
            for path in paths:
                copies = pypdfium2.PdfDocument.new()
                copies.import_pages(pypdfium2.PdfDocument(DOCUMENTS / sample), [0] * int(path.stem))
                copies.save(path)
            rows.append(_growth_row(*paths))
    method = "A real page copied 20 and 200 times: first one of prose, then one of three ruled tables."
    columns = ["Format", "CPU-ms at ten times", "MB at ten times", "Growth in time", "Growth in memory"]
    return Table("PDF at ten times the pages", method, columns, rows)


def _files(kind: str) -> list[Path]:
    return [gold.with_suffix("") for gold in sorted((DOCUMENTS / kind).glob("*.gold"))]


def _score(path: Path) -> float:
    try:
        return word_f1(read_path(path).markdown, Path(f"{path}.gold").read_text())
    except Unreadable:
        return 0


def _long_text(times: int) -> bytes:
    def repeated(xml: bytes) -> bytes:
        start, end = xml.index(b"<w:p>"), xml.rindex(b"<w:sectPr")
        return xml[:start] + xml[start:end] * times + xml[end:]

    return bytes(samples.edited(samples.rules(), "word/document.xml", repeated))


def _lines(count: int) -> str:
    return "".join(f"第{number}號,高山烏龍茶葉禮盒,{number * 7},台北市中正區\n" for number in range(count))


def _saved_as(kind: str, paths: list[Path]) -> list[Path]:
    folder = paths[0].parent
    command = [
        "soffice",
        f"-env:UserInstallation={folder.as_uri()}/profile",
        "--headless",
        "--convert-to",
        kind,
    ]
    subprocess.run([*command, *map(str, paths)], cwd=folder, check=True, capture_output=True)
    return [path.with_suffix(f".{kind}") for path in paths]


def _growth_row(tiny: Path, usual: Path, large: Path) -> Row:
    (seconds, memory), (more_seconds, more_memory) = (cost(path, warmed_by=tiny) for path in (usual, large))
    ratios = (more_seconds / seconds, more_memory / max(memory, 1))
    cells = [
        large.suffix,
        f"{1000 * more_seconds:.0f}",
        f"{more_memory:.0f}",
        *(f"{each:.1f}" for each in ratios),
    ]
    return Row(cells, f"≤ {MAX_GROWTH}", max(ratios) <= MAX_GROWTH)
