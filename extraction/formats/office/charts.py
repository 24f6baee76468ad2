"""A chart caches its values as bare numbers. This shows them in their format, and writes a workbook's charts."""

import re
from collections.abc import Iterator

from extraction.formats import grids
from extraction.formats.office import cell_dates
from extraction.formats.office.package import Element, Package, text_of
from extraction.formats.sections import Written, paragraph

_PART = re.compile(r"\w+/charts/chart[^/]*\.xml")
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:E[+-]?\d+)?")


def format_cached_values(package: Package) -> None:
    for name in filter(_PART.fullmatch, list(package.parts)):
        if (chart := package.xml(name)) is not None:
            for cache in chart.iter("{*}numCache"):
                code = text_of(cache, "{*}formatCode")
                for value in cache.iter("{*}v"):
                    value.text = _shown(value.text or "", code)
            package.replace(name, chart)


def chart_blocks(chart: Element) -> Iterator[Written]:
    """Write a chart as its title and a table of its values."""
    yield paragraph(text_of(chart.find("{*}chart/{*}title")))
    series = list(chart.iter("{*}ser"))
    labels = next(filter(None, (_points(each, "cat") or _points(each, "xVal") for each in series)), {})
    columns = [labels, *(_points(each, "val") or _points(each, "yVal") for each in series)]
    if places := sorted({place for column in columns for place in column}):
        grids.check_size(0, len(places) * len(columns))
        head = ["", *(_line(each.find("{*}tx")) for each in series)]
        yield grids.table([head, *([column.get(place, "") for column in columns] for place in places)])


def _points(series: Element, tag: str) -> dict[int, str]:
    """Return a series' points by index. Where labels have several levels, the first and finest wins."""
    return {int(each.get("idx", 0)): _line(each) for each in series.findall(f"{{*}}{tag}//{{*}}pt")[::-1]}


def _line(element: Element | None) -> str:
    return " ".join(text_of(element, "{*}v").split())


def _shown(text: str, code: str) -> str:
    if not _NUMBER.fullmatch(text):
        return text
    if cell_dates.is_date(code):
        return cell_dates.shown(text, code)
    return f"{float(text) * 100:.12g}%" if code.endswith("%") else f"{float(text):.15g}"
