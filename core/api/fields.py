"""These request fields take JSON's own types only, where DRF's would turn "5" into 5."""

import difflib
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from functools import cache
from itertools import islice
from typing import Any, Self

from django.utils.translation import gettext_lazy as _
from drf_spectacular.drainage import set_override
from rest_framework import serializers
from rest_framework.exceptions import ValidationError

from core.errors import ApiError, Message, fill

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
# The year comes first, so the date is never ambiguous.
# The year comes first, so the date is never ambiguous.
TYPED_DAY = re.compile(r"(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)日?")


def invalid(field: str, problem: Message, code: str = "invalid_request") -> ApiError:
    return ApiError(code, fill(_("%(field)s: %(problem)s"), field=field, problem=problem), field=field)


def printable(text: str, longest: int = 80) -> str:
    """Make a caller's text fit to quote in a message."""
    return _UNSTORABLE.sub("\ufffd", text[:longest])


def storable(text: str) -> bool:
    return not _UNSTORABLE.search(text)


def refuse_unstorable(text: str) -> None:
    if not storable(text):
        raise ValidationError(_("must not hold a NUL or a lone surrogate."))


class _Optional:
    def __init__(self, *args: Any, **options: Any) -> None:
        # Language models often send null for an argument that they mean to leave out.
        defaults = {} if options.get("required") else {"required": False, "allow_null": True}
        super().__init__(*args, **defaults | options)


class Text(_Optional, serializers.CharField):
    default_error_messages = {
        "invalid": _("must be a string."),
        "null": _("must be a string."),
        "blank": _("must not be empty."),
        "max_length": _("must be at most {max_length} characters."),
    }

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.validators = []  # DRF's validators would measure the text after trimming it, and walk it in Python.

    def run_validation(self, data: Any = serializers.empty) -> Any:
        if isinstance(data, str):
            refuse_unstorable(data)
            if self.max_length and len(data) > self.max_length:
                self.fail("max_length", max_length=self.max_length)
        elif isinstance(data, list | dict | int | float):
            self.fail("invalid")
        return super().run_validation(data)


_RANGE_MESSAGES = {
    "min_value": _("must be at least {min_value}."),
    "max_value": _("must be at most {max_value}."),
}


class Integer(_Optional, serializers.IntegerField):
    default_error_messages = {"invalid": _("must be a whole number."), **_RANGE_MESSAGES}

    def to_internal_value(self, data: Any) -> int:
        if not (type(data) is int or (type(data) is float and data.is_integer())):
            self.fail("invalid")
        return int(data)


class Number(_Optional, serializers.FloatField):
    default_error_messages = {"invalid": _("must be a number."), **_RANGE_MESSAGES}

    def to_internal_value(self, data: Any) -> float:
        if not (type(data) is int or (type(data) is float and math.isfinite(data))):
            self.fail("invalid")
        return data


class Flag(_Optional, serializers.BooleanField):
    default_error_messages = {"invalid": _("must be true or false.")}

    def to_internal_value(self, data: Any) -> bool:
        if not isinstance(data, bool):
            self.fail("invalid")
        return data


class Choice(_Optional, serializers.ChoiceField):
    default_error_messages = {"invalid_choice": _("must be one of {choices}.")}

    def __init__(self, choices: Iterable[str], **options: Any) -> None:
        super().__init__(list(choices), **options)

    def to_internal_value(self, data: Any) -> Any:
        if not (isinstance(data, str) and data in self.choices):
            self.fail("invalid_choice", choices=", ".join(map(str, self.choices)))
        return data


class Day(_Optional, serializers.DateField):
    default_error_messages = {"invalid": _("must be a date such as 2024-05-20.")}

    def to_internal_value(self, value: Any) -> date:
        parts = TYPED_DAY.fullmatch(value.strip()) if isinstance(value, str) else None
        try:
            return date(*map(int, parts.groups() if parts else ()))
        except (TypeError, ValueError):
            self.fail("invalid")


class Texts(_Optional, serializers.ListField):
    default_error_messages = {
        "not_a_list": _("must be a list of strings."),
        "max_length": _("must have at most {max_length} items."),
    }

    def __init__(self, *, each: int, **options: Any) -> None:
        super().__init__(child=Text(required=True, max_length=each, trim_whitespace=False), **options)

    def to_internal_value(self, data: Any) -> list[str]:
        if isinstance(data, list) and self.max_length and len(data) > self.max_length:
            self.fail("max_length", max_length=self.max_length)
        return super().to_internal_value(data)


class FlagOr(_Optional, serializers.Field[Any, Any, Any, Any]):
    """This takes one of the choices or a boolean. True gives `when_true`, and false gives None."""

    default_error_messages = {"invalid": _("must be true, false or one of {choices}.")}

    def __init__(self, choices: Sequence[str | int], *, when_true: str | int, **options: Any) -> None:
        super().__init__(**options)
        self._choices, self._when_true = choices, when_true
        kind = "string" if isinstance(when_true, str) else "integer"
        set_override(self, "field", {"oneOf": [{"type": "boolean"}, {"type": kind, "enum": list(choices)}]})

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, bool):
            return self._when_true if data else None
        if data not in self._choices:
            self.fail("invalid", choices=", ".join(map(str, self._choices)))
        return self._choices[self._choices.index(data)]


class Anything(_Optional, serializers.Field[Any, Any, Any, Any]):
    """This takes any value, and leaves the checking to the operation."""

    def __init__(self, *, shape: Mapping[str, Any] | None = None, **options: Any) -> None:
        super().__init__(**options)
        set_override(self, "field", dict(shape or {"description": options.get("help_text", "")}))

    def to_internal_value(self, data: Any) -> Any:
        return data


class Objects(_Optional, serializers.ListField):
    default_error_messages = {
        "not_a_list": _("must be a list of objects."),
        "max_length": _("must have at most {max_length} items."),
    }

    def __init__(self, each: type["RequestSerializer"], **options: Any) -> None:
        super().__init__(child=each(), **options)
        self._each = each

    def to_internal_value(self, data: Any) -> list[dict[str, Any]]:
        if not (isinstance(data, list) and all(isinstance(item, dict) for item in data)):
            self.fail("not_a_list")
        if self.max_length and len(data) > self.max_length:
            self.fail("max_length", max_length=self.max_length)
        return [self._each.parse(item) for item in data]


class RequestSerializer(serializers.Serializer[Any]):
    """This takes a JSON object with no unknown fields. Null means the same as leaving a field out."""

    # This maps a required field to the error code given when it is absent or empty.
    missing_codes: Mapping[str, str] = {}

    @classmethod
    @cache
    def shared(cls) -> Self:
        # Building the fields costs more than validating with them, and validation keeps no state.
        return cls()

    @classmethod
    def parse(cls, body: Any) -> dict[str, Any]:
        if not isinstance(body, dict):
            raise ApiError("invalid_request", _("The request body must be a JSON object."))
        serializer = cls.shared()
        if unknown := [name for name in body if name not in serializer.fields]:
            raise serializer._unsupported(unknown)
        try:
            return dict(serializer.run_validation({k: v for k, v in body.items() if v is not None}))
        except ValidationError as error:
            raise serializer._first_problem(error.detail) from None

    def _unsupported(self, unknown: list[str]) -> ApiError:
        names = [printable(name) for name in unknown[:50]]
        message = fill(_("Unknown field: %(names)s."), names=", ".join(names))
        if nearest := difflib.get_close_matches(names[0].lower(), list(self.fields), 1, 0.5):
            message = fill(_("%(message)s Did you mean %(name)s?"), message=message, name=nearest[0])
        return ApiError("invalid_request", message, unsupported_parameters=names)

    def _first_problem(self, problems: Any) -> ApiError:
        field, problem = next(iter(problems.items()))
        while isinstance(problem, list | dict):
            problem = next(iter(problem.values() if isinstance(problem, dict) else problem))
        if problem.code == "required" or (problem.code == "blank" and field in self.missing_codes):
            return invalid(field, _("is required."), self.missing_codes.get(field, "invalid_request"))
        return invalid(field, str(problem))


def ignored(field: str) -> Message:
    return fill(_("%(field)s was ignored."), field=field)


def without_unknown(body: Any, serializer: type[RequestSerializer]) -> tuple[Any, list[Message]]:
    """Return the body without its unknown fields, and a warning for each, for a format that ignores them."""
    if not isinstance(body, dict):
        return body, []
    known = serializer.shared().fields
    unknown = (name for name, value in body.items() if name not in known and value is not None)
    warnings = [ignored(printable(name)) for name in islice(unknown, 50)]
    return {name: value for name, value in body.items() if name in known}, warnings
