from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from django.utils.translation import gettext_lazy as _

from accounts.models import Scope
from billing.calls import Call
from billing.prices import Billable
from billing.terms import PlanTerms
from billing.units import as_credits
from core.api.fields import Integer, RequestSerializer
from core.errors import ApiError
from knowledge.fields import parsed_metadata
from mcp.tools.offering import Offer
from mcp.tools.pictures import ToolImage
from mcp.tools.schemas import flat_schema, property_of

DEFAULT_MAX_CHARS = 15_000  # By judgement, this leaves most of a model's context free.


class _SizeSerializer(RequestSerializer):
    max_chars = Integer(min_value=1, help_text=f"Of the whole result. Default {DEFAULT_MAX_CHARS}.")


@dataclass(frozen=True)
class Tool:
    name: str
    title: str
    description: str  # {search_basic} and the like become the caller's price for that work.
    serializer: type[RequestSerializer]
    # These are the fields that a model is told of, each with a description if the serializer's does not suit.
    offered: Mapping[str, str | None]
    # This takes the call, the unvalidated arguments, and the most characters to return.
    run: Callable[[Call, dict[str, Any], int], Awaitable[str | ToolImage]]
    also_required: tuple[str, ...] = ()
    # This gives properties to each free-form object argument. Gemini refuses all tools if one has none.
    members: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    scopes: tuple[Scope, ...] = (Scope.SEARCH,)  # It is listed for a key that has any of these.

    @cached_property
    def input_schema(self) -> dict[str, Any]:
        schema = flat_schema(self.serializer, self.offered, self.also_required)
        for name, members in self.members.items():
            schema["properties"][name]["properties"] = members
        schema["properties"]["max_chars"] = property_of(_SizeSerializer.shared().fields["max_chars"])
        # A free-form object has no properties to give, so a model is told to write it as JSON in a string.
        if "where" in schema["properties"]:
            schema["properties"]["where"]["type"] = "string"
        return schema

    def is_in(self, offer: Offer) -> bool:
        return not offer.scopes.isdisjoint(self.scopes)

    def listing(self, terms: PlanTerms, offer: Offer) -> dict[str, object]:
        prices = {work.value: as_credits(terms.price_of({work: 1})) for work in Billable}
        return {
            "name": self.name,
            "title": self.title,
            "description": self.description.format_map(prices),
            "inputSchema": offer.narrowed(self.input_schema),
            "annotations": {"readOnlyHint": True, "destructiveHint": False, "openWorldHint": True},
        }

    async def call(self, call: Call, arguments: object) -> str | ToolImage:
        if not isinstance(arguments, dict):
            raise ApiError("invalid_request", _("arguments must be a JSON object."))
        # Some models fill in every argument, and send "" for those that they mean to leave out.
        arguments = {name: value for name, value in arguments.items() if value != ""}
        if "where" in arguments:
            arguments["where"] = parsed_metadata(arguments["where"])
        size = arguments.pop("max_chars", None)
        limit = DEFAULT_MAX_CHARS if size is None else _SizeSerializer.parse({"max_chars": size})["max_chars"]
        return await self.run(call, arguments, limit)
