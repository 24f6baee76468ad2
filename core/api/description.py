from functools import cache
from typing import Any

from django.conf import settings
from django.utils import translation
from drf_spectacular.generators import SchemaGenerator


@cache
def description() -> dict[str, Any]:
    with translation.override("en"):
        return dict(SchemaGenerator(urlconf=settings.API_URLCONF).get_schema(public=True))  # type: ignore[no-untyped-call]
