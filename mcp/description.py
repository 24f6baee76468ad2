from typing import Any

from drf_spectacular.utils import OpenApiResponse, extend_schema

from billing.views import KEY_AUTH
from core.api.schema import error_responses
from mcp.tools import TOOLS

_AUTH: Any = [*KEY_AUTH, {"apiKeyQuery": []}]
_ENVELOPE = {"jsonrpc": {"const": "2.0"}, "id": {"type": ["integer", "string", "null"]}}
_REQUEST = {
    "type": "object",
    "required": ["jsonrpc", "method"],
    "properties": {**_ENVELOPE, "method": {"type": "string"}, "params": {"type": "object"}},
}
_REPLY = {
    "type": "object",
    "required": ["jsonrpc", "id"],
    "properties": {**_ENVELOPE, "result": {"type": "object"}, "error": {"type": "object"}},
}

post = extend_schema(
    operation_id="mcpJsonRpc",
    tags=["MCP"],
    summary="The Model Context Protocol, over Streamable HTTP",
    description=f"Tools: {', '.join(TOOLS)}, priced as their REST endpoints. A bad key is a 200 with error -32000.",
    auth=_AUTH,
    request={"application/json": {"oneOf": [_REQUEST, {"type": "array", "items": _REQUEST}]}},
    responses={
        (200, "text/event-stream"): OpenApiResponse(str, "One `message` event for each reply."),
        (200, "application/json"): _REPLY,
        202: OpenApiResponse(description="Notifications only."),
        400: OpenApiResponse(_REPLY, "Unreadable, of an unknown revision, or at odds with its headers."),
        404: OpenApiResponse(_REPLY, "An unknown method, from revision 2026-07-28 on."),
        **error_responses(403),
    },
)
get = extend_schema(
    operation_id="mcpEventStream",
    tags=["MCP"],
    summary="An idle event stream, for clients that open one",
    auth=_AUTH,
    responses={(200, "text/event-stream"): str, **error_responses(401, 403, 405)},
)
delete = extend_schema(
    operation_id="mcpEndSession",
    tags=["MCP"],
    summary="Ends a session, of which Kaiwu keeps nothing",
    responses={202: OpenApiResponse(description="Always."), **error_responses(403)},
)
