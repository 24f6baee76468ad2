"""These are pages that can be made at any size."""

from collections.abc import Callable

_SENTENCE = "The harbour reopened on <a href='/day/{0}'>day {0}</a>, and the <b>ferries</b> ran on time. "


def _page(body: str) -> str:
    menu = "".join(
        f"<div class='menu-{number}'><a href='/{number}'>Section</a></div>" for number in range(20)
    )
    return f"<!doctype html><title>Harbour news</title>{menu}<main><h1>Harbour news</h1>{body}</main>"


def _repeated(part: str, count: int) -> str:
    return "".join(part.format(number) for number in range(count))


def _nested(count: int) -> str:
    tower = _repeated(f"<blockquote><ul><li>{_SENTENCE}", 30) + "</li></ul></blockquote>" * 30
    return _page(tower * (count // 30))


_POST = (
    f"<div class='post'><a href='/user/{{0}}'>Reader {{0}}</a><div class='text'>{_SENTENCE * 2}</div></div>"
)
_ROW = "<tr><th rowspan='9999'>Pier {0}</th><td colspan='9999'>Open, as on every day.</td></tr>"
_DATA_ROW = "<tr><td>Pier {0}</td><td>2024-05-20</td><td>{0}</td><td>Open</td></tr>"
_FOLD = (
    f"<div><button aria-controls='a{{0}}'>Day {{0}}?</button><div id='a{{0}}' hidden>{_SENTENCE}</div></div>"
)

SHAPES: dict[str, Callable[[int], str]] = {
    "Paragraphs": lambda count: _page(_repeated(f"<p>{_SENTENCE * 3}</p>", count)),
    "Posts of a thread": lambda count: _page(_repeated(_POST, count)),
    "Sentences of one paragraph": lambda count: _page(f"<p>{_repeated(_SENTENCE + '* _ [ ` ', count)}</p>"),
    "Rows with huge spans": lambda count: _page(f"<table>{_repeated(_ROW, count)}</table>"),
    "Rows of a table": lambda count: _page(f"<table>{_repeated(_DATA_ROW, count)}</table>"),
    "Folded answers": lambda count: _page(_repeated(_FOLD, count)),
    "Lists and quotes, 90 deep": _nested,
}
