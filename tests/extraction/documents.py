"""Shorthand for the tests that give bytes straight to the reader."""

import pytest

from extraction.document import Unreadable
from extraction.reader import read_document

URL = "https://www.harbour.example/news/ferries"
ENGLISH = "The harbour reopened on Monday after the storm, and the ferries ran on time. " * 5
CHINESE = "颱風過後，港口在星期一重新開放，往返離島的渡輪全部準時啟航，旅客陸續返家。" * 5


def page(body="", head="", text=CHINESE):
    return f"<html><head>{head}</head><body>{body}<p>{text}</p><p>{text[::-1]}</p><footer>© 2019</footer>"


def document(source, content_type="text/html; charset=utf-8", url=URL):
    return read_document(source if isinstance(source, bytes) else source.encode(), content_type, url)


def refusal(*arguments):
    with pytest.raises(Unreadable) as caught:
        document(*arguments)
    return caught.value.code
