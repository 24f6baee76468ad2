"""A tab's form is read from the API's own description, so a new option appears by itself."""

import json
from dataclasses import dataclass
from functools import cache
from typing import Any

from django.utils import translation
from drf_spectacular.generators import SchemaGenerator

from billing.views import KeyedView
from core.errors import Message
from dashboard.playground.tabs import Tab
from dashboard.playground.wording import LABELS

Schema = dict[str, Any]

_KIND_OF_TYPE = {"string": "text", "integer": "number", "number": "number", "boolean": "flag"}


@dataclass(frozen=True, slots=True)
class OptionChoice:
    label: str
    value: str  # This is JSON.
    chosen: bool


@dataclass(frozen=True, slots=True)
class Option:
    name: str
    label: Message
    kind: str  # This names the control that shows it, and tells `form.js` how to read that control.
    help: str
    help_is_english: bool
    choices: list[OptionChoice]
    initial: object


def options_of(tab: Tab) -> tuple[list[Option], list[Option]]:
    """Return the tab's common options, and then the rest."""
    schemas = _properties(tab.view)  # type: ignore[arg-type]
    rest = [name for name in schemas if name not in (*tab.common, *tab.hidden)]
    common, others = (
        [_option(name, schemas[name], tab.initial.get(name)) for name in names]
        for names in (tab.common, rest)
    )
    return common, sorted(others, key=lambda option: option.kind == "flag")


@cache
def _properties(view: type[KeyedView]) -> dict[str, Schema]:
    with translation.override("en"):
        described = SchemaGenerator(patterns=[view.url_pattern()]).get_schema(public=True)  # type: ignore[no-untyped-call]
    body = described["paths"][f"/{view.route}"]["post"]["requestBody"]["content"]["application/json"][
        "schema"
    ]
    if "$ref" in body:
        body = described["components"]["schemas"][body["$ref"].rpartition("/")[2]]
    return dict(body["properties"])


def _option(name: str, schema: Schema, initial: object) -> Option:
    english, form = schema.get("description", ""), _richest(schema)
    translated = english and translation.gettext(english)
    chosen = initial if isinstance(initial, list) else [initial]
    choices = [OptionChoice(str(value), json.dumps(value), value in chosen) for value in _values(form)]
    return Option(
        name, LABELS.get(name, ""), _kind(name, form), translated, translated == english, choices, initial
    )


def _richest(schema: Schema) -> Schema:
    """Return the first of a field's forms that says more than true or false."""
    forms = schema.get("oneOf", ())
    return next((_richest(form) for form in forms if _type(form) not in ("boolean", "null")), schema)


def _type(schema: Schema) -> str:
    declared = schema.get("type", "")
    return str(declared[0] if isinstance(declared, list) else declared)


def _values(schema: Schema) -> list[object]:
    values = schema.get("items", schema).get("enum", ())
    # A single letter is short for another of the choices.
    return [
        value for value in values if value is not None and not (isinstance(value, str) and len(value) < 2)
    ]


def _kind(name: str, schema: Schema) -> str:
    if _values(schema):
        return "choices" if "items" in schema else "choice"
    if _type(schema.get("items", {})) == "string":
        return "texts" if name == "texts" else "lines"  # A text has lines of its own.
    return "date" if schema.get("format") == "date" else _KIND_OF_TYPE.get(_type(schema), "json")
