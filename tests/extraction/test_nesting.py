import pytest

from extraction.nesting import MAX_DEPTH, check_nesting
from tests.extraction.documents import CHINESE, document, page, refusal
from tests.extraction.reading import failure_of


@pytest.mark.parametrize(
    "level", ["<div>", "<DIV/>", "<ul><li>", "<b id=a>", "<div></span>", "<table><tr><td>"]
)
def test_nesting_past_the_limit_is_refused(level):
    assert refusal(level * 100_000) == "too_deep"


async def test_the_refusal_states_the_limit(site):
    failure = await failure_of(site.page("/", "<div>" * (MAX_DEPTH + 1)))
    assert str(MAX_DEPTH) in str(failure.message)


def test_formatting_that_the_parser_would_copy_without_end_is_refused():
    assert refusal("".join(f"<p><b id={n}>x</p>" for n in range(20_000))) == "too_complex"


@pytest.mark.parametrize("level", ["<div>", "<span>", "<blockquote>", "<ul><li>", "<table><tr><td>"])
def test_deep_nesting_under_the_limit_is_read(level):
    assert CHINESE in document(page(level * ((MAX_DEPTH - 100) // level.count("<")))).text


@pytest.mark.parametrize(
    ("opening", "item"),
    [
        ("<table>", "<tr><td><font color=red>a<td><span>b"),
        ("<ul>", "<li><a href=x>a"),
        ("", "<p>a<br><img src=x>"),
        ("", "<div><span>a</div>"),
        ("<select>", "<option>a"),
        ("<svg>", '<path d="M0"/>'),
        ("<script>", 'write("<div>");'),
        ("<!--", "<div>"),
    ],
)
def test_a_long_page_that_omits_end_tags_is_not_deep(opening, item):
    assert check_nesting(opening + item * 2 * MAX_DEPTH) is None
