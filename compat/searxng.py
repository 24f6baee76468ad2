"""These views speak SearXNG's JSON, for applications that take the address of an instance."""

import re
from base64 import b64decode
from typing import Any
from urllib.parse import parse_qsl

from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from compat.base import Fields, FormatSerializer, FormatView, literal_search
from core import __version__
from core.api.arguments import Arguments
from core.api.fields import Choice, Text, invalid
from core.api.handler import ApiRequest
from core.api.views import json_reply, present
from core.errors import Message
from extraction.document import Image
from search.api.replies import all_notices
from search.api.serializers import SearchRequestSerializer
from search.operation import search
from search.request import MAX_RESULTS, Depth
from search.results import Result

_SERVED = ["general", "web", "news", "images"]
# Web pages do not answer these categories. Any other category is a subject, which the web covers.
_UNSERVED = frozenset({"videos", "music", "map", "files"})
_NO_CHOICE = {"language": ("auto", "all"), "time_range": ("all", "None"), "safesearch": ("None",)}
_UNDECODED = re.compile("[\udc80-\udcff]")


class SearxngSerializer(FormatSerializer, SearchRequestSerializer):
    takes = frozenset({"q", "format", "language", "categories", "time_range", "safesearch", "pageno"})
    missing_codes = {"q": "missing_query"}

    q = Text(required=True, max_length=SearchRequestSerializer.shared().fields["query"].max_length)  # type: ignore[attr-defined]
    format = Choice(["json"])
    categories = Text(max_length=500)
    safesearch = Choice(["0", "1", "2"])
    pageno = Text(max_length=9)


class SearxngView(FormatView):
    def secret(self, request: ApiRequest) -> str:
        in_path = f"kw_{self.kwargs['rest']}" if "rest" in self.kwargs else self.kwargs.get("key")
        return in_path or super().secret(request) or _from_basic_auth(request)


class SearxngSearchView(SearxngView):
    def decode_body(self, sent: Arguments) -> Any:
        """Merge the query string and the form, dropping values that are empty or mean "any"."""
        form = sent.body().decode(errors="surrogateescape")
        given = dict(parse_qsl(f"{sent.query_string}&{form}", errors="surrogateescape"))
        if _UNDECODED.search(given.get("q", "")):
            raise invalid("q", _("must be sent as UTF-8."))
        return {name: value for name, value in given.items() if value not in _NO_CHOICE.get(name, ())}

    async def get(self, sent: Arguments, **_key: str) -> HttpResponse:
        call, body = self.paid_call(sent)
        values = SearxngSerializer.parse(body)
        category = _category(values.get("categories", ""))
        # The first page holds everything, so a client that pages stops here and pays no more.
        if _page_number(values) > 1 or not category:
            return _reply(values["q"], [], {}, [])
        outcome, _receipt = await search(call, literal_search(_native(values, category)))
        findings, notices = outcome.findings, all_notices(outcome)
        if category == "images":
            rows = [_image(image, place) for place, image in enumerate(findings.images, 1)]
            if rows:  # With images to show, the notice about finding no web page would mislead.
                notices = [each for each in notices if each is not findings.why_empty]
        else:
            rows = [_result(result, place, category) for place, result in enumerate(findings.results, 1)]
        return _reply(values["q"], rows, findings.unresponsive, notices)

    post = get


class SearxngConfigView(SearxngView):
    async def get(self, sent: Arguments, **_key: str) -> HttpResponse:
        engine = {"name": "kaiwu", "shortcut": "kw", "enabled": True, "categories": _SERVED}
        abilities = {
            "paging": False,
            "language_support": True,
            "safesearch": True,
            "time_range_support": True,
        }
        instance = {"instance_name": "Kaiwu", "version": __version__, "safe_search": 0, "plugins": []}
        return json_reply({**instance, "categories": _SERVED, "engines": [engine | abilities]})


def _from_basic_auth(request: HttpRequest) -> str:
    """Return the key, which may be the password or the user name."""
    scheme, _space, token = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
    try:
        user, _colon, password = b64decode(token if scheme.lower() == "basic" else "").decode().partition(":")
    except ValueError:
        return ""
    return user if user.startswith("kw_") and not password.startswith("kw_") else password or user


def _category(listed: str) -> str | None:
    asked = {name.strip().lower() for name in listed.split(",")} - {""}
    if not (served := asked - _UNSERVED):
        return None if asked else "general"
    if served == {"images"}:
        return "images"
    return "news" if served - {"images"} == {"news"} else "general"


def _page_number(values: Fields) -> int:
    if not re.fullmatch("[0-9]+", number := values.get("pageno", "1")):
        raise invalid("pageno", _("must be a whole number."))
    return int(number)


def _native(values: Fields, category: str) -> Fields:
    images = category == "images"
    return values | present(
        query=values["q"],
        max_results=1 if images else MAX_RESULTS,
        search_depth=images and Depth.FAST,
        include_images=images,
        category=category == "news" and category,
        safe_search=int(values.get("safesearch", 0)),
    )


def _reply(
    query: str, results: list[Fields], unresponsive: dict[str, str], notices: list[Message]
) -> HttpResponse:
    extras: Fields = {name: [] for name in ("answers", "corrections", "infoboxes", "suggestions")}
    found = {
        "query": query,
        "number_of_results": len(results),
        "results": results,
        **present(notices=notices),
    }
    return json_reply({**found, **extras, "unresponsive_engines": list(unresponsive.items())})


def _result(result: Result, place: int, category: str) -> Fields:
    return {
        "url": result.url,
        "title": result.title,
        "content": result.content,
        "publishedDate": result.published,
        "score": result.score,
        "engine": result.engine,
        "engines": [result.engine],
        "positions": [place],
        "category": category,
        "template": "default.html",
    }


def _image(image: Image, place: int) -> Fields:
    row = Result(image.url, image.url, image.description or "", "", None, "kaiwu", place, score=1 / place)
    sources = {"img_src": image.url, "thumbnail_src": image.url}
    return _result(row, place, "images") | sources | {"template": "images.html"}
