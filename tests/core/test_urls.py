import pytest

from core.urls import page_key, without_tracking


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("http://example.com/a", "https://www.example.com/a/"),
        ("https://m.example.com/a", "https://EXAMPLE.com:443/a#section"),
        ("https://zh.m.wikipedia.org/wiki/茶", "https://zh.wikipedia.org/wiki/%E8%8C%B6"),
        ("https://example.com/a?utm_source=x&id=1&fbclid=y&p=2", "https://example.com/a?p=2&id=1"),
    ],
)
def test_addresses_of_one_page_share_a_key(one, other):
    assert page_key(one) == page_key(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("https://example.com/a?id=1", "https://example.com/a?id=2"),
        ("https://example.com/A", "https://example.com/a"),
        ("https://example.com:8080/", "https://example.com/"),
        ("https://m.me/a", "https://www.me/a"),
        ("https://example.com/#/one", "https://example.com/#/two"),
        ("https://example.com/?q=%B2%E8", "https://example.com/?q=%BE%C6"),
        ("https://example.com/?spmid=1", "https://example.com/?spmid=2"),
    ],
)
def test_different_pages_do_not(one, other):
    assert page_key(one) != page_key(other)


def test_only_tracking_is_removed_from_an_address():
    assert without_tracking("https://a.tw/?b=%20&utm_id=1&a#x?utm_id=2") == "https://a.tw/?b=%20&a#x?utm_id=2"
