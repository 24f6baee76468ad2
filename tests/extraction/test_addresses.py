import random

import pytest

from extraction.addresses import normalise_url
from extraction.failures import PageFailure


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("example.com", "https://example.com/"),
        ("//example.com/a", "https://example.com/a"),
        ("example.com/go?to=http://b.example", "https://example.com/go?to=http://b.example"),
        ("example.com:443/a", "https://example.com/a"),
        ("example.com:80/a", "http://example.com/a"),
        ("wiki:8080/a", "http://wiki:8080/a"),
        ("127.0.0.1/a", "http://127.0.0.1/a"),
        ("\u3000 HTTP://Example.COM/a b\u200b\n", "http://example.com/a%20b"),
        ("<https://example.com/a>", "https://example.com/a"),
        ("https：//example。com/", "https://example.com/"),
        ("例子.台灣/天氣?q=雨", "https://xn--fsqu00a.xn--kpry57d/%E5%A4%A9%E6%B0%A3?q=%E9%9B%A8"),
        ("http://example.com/%CC%EC?a=%2F", "http://example.com/%CC%EC?a=%2F"),
        ("https://example.com/a#section", "https://example.com/a"),
        ("https://example.com/#/route", "https://example.com/#/route"),
        ("http://a.example\\@b.example/", "http://a.example/@b.example/"),
    ],
)
def test_a_pasted_url_means_what_it_would_in_a_browser(typed, meant):
    assert normalise_url(typed) == meant


@pytest.mark.parametrize(
    "typed",
    [
        *[
            "",
            " ",
            "hello",
            "two words",
            "/a.html",
            "./a.html",
            "someone@example.com",
            "http://",
            "http://a:99999",
        ],
        *[
            "file:///notes.txt",
            "ftp://example.com/",
            "javascript:void(0)",
            "data:text/html,a",
            "mailto:a@example.com",
        ],
        *[
            "http://a\0.example/",
            "http://example.com/\ud800",
            pytest.param("a.example/" + "a" * 9000, id="long"),
        ],
    ],
)
def test_anything_but_a_web_address_is_refused(typed):
    with pytest.raises(PageFailure) as caught:
        normalise_url(typed)
    assert caught.value.code == "forbidden_url"


def test_any_text_is_refused_or_gives_a_url_that_is_already_normal():
    pieces = ["http://", "https:", "a.example", "台灣", "0x7f", "[::1]", "443", *"/\\@:.#?% \t。1\ud800"]
    chance = random.Random(1)
    accepted = 0
    for _ in range(5000):
        try:
            url = normalise_url("".join(chance.choices(pieces, k=chance.randint(1, 7))))
        except PageFailure:
            continue
        accepted += 1
        assert url.startswith(("http://", "https://"))
        assert normalise_url(url) == url
    assert accepted > 100
