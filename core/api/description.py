from functools import cache
from typing import Any

from django.utils import translation
from drf_spectacular.generators import SchemaGenerator

API_URLCONF = "kaiwu.api_urls"


@cache
def description() -> dict[str, Any]:
    with translation.override("en"):
        return dict(SchemaGenerator(urlconf=API_URLCONF).get_schema(public=True))  # type: ignore[no-untyped-call]
