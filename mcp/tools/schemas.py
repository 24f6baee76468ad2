"""A tool's input schema comes from its REST serializer, made plain enough for every model provider."""

from collections.abc import Mapping, Sequence
from typing import Any

from drf_spectacular.drainage import get_override
from rest_framework import serializers

from core.api.fields import RequestSerializer

_TYPES = {
    serializers.BooleanField: "boolean",
    serializers.IntegerField: "integer",
    serializers.FloatField: "number",
    serializers.ListField: "array",
    serializers.CharField | serializers.ChoiceField | serializers.DateField: "string",
}


def flat_schema(
    serializer: type[RequestSerializer], offered: Mapping[str, str | None], also_required: Sequence[str]
) -> dict[str, Any]:
    fields = serializer.shared().fields
    return {
        "type": "object",
        "properties": {name: property_of(fields[name], description) for name, description in offered.items()},
        "required": [name for name in offered if fields[name].required or name in also_required],
    }


def property_of(
    field: serializers.Field[Any, Any, Any, Any], description: str | None = None
) -> dict[str, Any]:
    return {**_shape(field), "description": description or str(field.help_text)}


def _shape(field: serializers.Field[Any, Any, Any, Any]) -> dict[str, Any]:
    if either := get_override(field, "field"):
        # The usual form is listed first. Some providers insist on a type, and a filter's value may be a string.
        return dict(either["oneOf"][0]) if "oneOf" in either else {"type": either.get("type", "string")}
    if isinstance(field, RequestSerializer):
        return flat_schema(type(field), dict.fromkeys(field.fields), ())
    shape: dict[str, Any] = {"type": next(name for kind, name in _TYPES.items() if isinstance(field, kind))}
    if isinstance(field, serializers.ListField):
        shape["items"] = _shape(field.child)
    if isinstance(field, serializers.ChoiceField):
        # A single letter is only short for another choice.
        shape["enum"] = [choice for choice in map(str, field.choices) if len(choice) > 1]
    for keyword, attribute in (("minimum", "min_value"), ("maximum", "max_value")):
        if (bound := getattr(field, attribute, None)) is not None:
            shape[keyword] = bound
    return shape
