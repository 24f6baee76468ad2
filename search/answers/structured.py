"""Structured output is a flat JSON object that a language model fills in to fit the caller's schema."""

import json
from typing import Any

from django.utils.translation import gettext_lazy as _
from drf_spectacular.utils import extend_schema_field
from jsonschema import Draft202012Validator, SchemaError
from jsonschema.exceptions import best_match
from rest_framework import serializers

from core.api.fields import printable, refuse_unstorable
from inference.language_model import language_model
from retrieval.models.service import ModelUnavailable
from search.answers.editing import Editor
from search.answers.prompts import instructions, question_and_sources
from search.finding import Findings
from search.request import Remarks

_MOST_PROPERTIES = 20  # The API documents this limit and the next.
_MOST_CHARACTERS = 4000  # Of the schema, as compact JSON.
_TYPES = ("string", "number", "integer", "boolean", "null")
_NOTES = {"title", "description", "default", "examples"}
# These leave out `$ref`, which would be fetched, and `pattern`, which could run for hours.
_OBJECT_KEYWORDS = {"$schema", "type", "properties", "required", "additionalProperties", *_NOTES}
_VALUE_KEYWORDS = {"type", "enum", "format", "minimum", "maximum", "minLength", "maxLength", *_NOTES}
_TASK = "Fill in the object from the sources, in {language}. Leave out any optional property that they do not give."
_REPLY_TOKENS = 3000


@extend_schema_field({"type": "object", "additionalProperties": True})
class FlatSchema(serializers.Field[Any, Any, Any, Any]):
    default_error_messages = {
        "shape": _("must be an object schema of 1 to 20 string, number, integer or boolean properties."),
        "max_length": _("must be at most {max_length} characters."),
        "keyword": _("cannot use the keyword {keyword}."),
        "invalid": _("is not a valid JSON Schema: {why}"),
    }

    def to_internal_value(self, data: Any) -> dict[str, Any]:
        properties = data.get("properties") if isinstance(data, dict) else None
        if not isinstance(properties, dict) or not 0 < len(properties) <= _MOST_PROPERTIES:
            self.fail("shape")
        text = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
        refuse_unstorable(text)
        if len(text) > _MOST_CHARACTERS:
            self.fail("max_length", max_length=_MOST_CHARACTERS)
        is_object = data.get("type", "object") == "object" and isinstance(
            data.get("additionalProperties", False), bool
        )
        if not (is_object and all(map(_is_plain_value, properties.values()))):
            self.fail("shape")
        if others := (data.keys() - _OBJECT_KEYWORDS).union(
            *(value.keys() - _VALUE_KEYWORDS for value in properties.values())
        ):
            self.fail("keyword", keyword=printable(min(others)))
        try:
            Draft202012Validator.check_schema(data)
        except SchemaError as error:
            self.fail("invalid", why=printable(error.message))
        return {**data, "type": "object"}


def _is_plain_value(schema: Any) -> bool:
    kind = schema.get("type") if isinstance(schema, dict) else None
    return all(each in _TYPES for each in (kind if isinstance(kind, list) else [kind]))


async def fill_in(findings: Findings, schema: dict[str, Any], remarks: Remarks) -> dict[str, Any]:
    """The model gets a second try, and is told what was wrong. Raises `ModelUnavailable`."""
    task = instructions(_TASK, findings.locale)
    editor = Editor(findings.results, findings.locale)
    async with language_model() as model:
        for _attempt in range(2):
            room = model.room(task, _REPLY_TOKENS, schema)
            sources = question_and_sources(findings.scorer.query, findings.results, room, remarks)
            reply = await model.json(task, sources.message, schema, max_tokens=_REPLY_TOKENS)
            output = {
                name: editor.edit(value, cites=False)
                if isinstance(value, str) and "enum" not in rules
                else value
                for name, rules in schema["properties"].items()
                if name in reply and _fits_64_bits(value := reply[name])
            }
            if not output:
                break
            if not (problem := best_match(Draft202012Validator(schema).iter_errors(output))):
                sources.tell(remarks)
                return output
            task += f"\nYour last reply broke the schema's {problem.validator} rule at {problem.json_path}."
        raise ModelUnavailable("its reply was empty or broke the schema")


def _fits_64_bits(value: Any) -> bool:
    return not isinstance(value, int) or abs(value) < 2**63
