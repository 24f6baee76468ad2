"""MCP's older revisions open with a handshake. In the newer ones, each request describes itself."""

from base64 import b64encode
from collections.abc import Mapping

from django.utils.translation import gettext_lazy as _

from core.api.fields import printable
from core.errors import fill
from mcp.messages import HEADER_MISMATCH, INVALID_PARAMS, UNSUPPORTED_REVISION, RpcError, RpcRequest

WITH_HANDSHAKE = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
SELF_DESCRIBING = ("2026-07-28",)

REVISION_HEADER = "MCP-Protocol-Version"
_REVISION = "io.modelcontextprotocol/protocolVersion"
_CAPABILITIES = "io.modelcontextprotocol/clientCapabilities"


def agreed(offered: object) -> object:
    return offered if offered in WITH_HANDSHAKE else WITH_HANDSHAKE[-1]


def describes_itself(request: RpcRequest, headers: Mapping[str, str]) -> bool:
    """Tell whether the request is of a self-describing revision, and raise if its description is wrong."""
    given, revision = request.params.get("_meta"), headers.get(REVISION_HEADER)
    meta = given if isinstance(given, dict) else {}
    if _REVISION not in meta:
        if revision is None or revision in WITH_HANDSHAKE or request.method == "initialize":
            return False
        _require_known(revision)
    if missing := [key for key in (_REVISION, _CAPABILITIES) if meta.get(key) is None]:
        problem = fill(_("params._meta lacks %(keys)s."), keys=", ".join(missing))
        raise RpcError(INVALID_PARAMS, problem, status=400)
    _require_header(headers, REVISION_HEADER, meta[_REVISION])
    _require_header(headers, "Mcp-Method", request.method)
    if request.method == "tools/call" and isinstance(name := request.params.get("name"), str):
        encoded = b64encode(name.encode(errors="replace")).decode()
        _require_header(headers, "Mcp-Name", name, f"=?base64?{encoded}?=")
    _require_known(meta[_REVISION])
    return True


def _require_header(headers: Mapping[str, str], name: str, *spellings: object) -> None:
    if headers.get(name) not in spellings:
        problem = fill(_("The %(header)s header is missing, or disagrees with the body."), header=name)
        raise RpcError(HEADER_MISMATCH, problem, status=400)


def _require_known(revision: str) -> None:
    if revision not in SELF_DESCRIBING:
        raise RpcError(
            UNSUPPORTED_REVISION,
            _("Kaiwu does not speak that revision of MCP."),
            status=400,
            supported=SELF_DESCRIBING,
            requested=printable(revision),
        )
