"""Only some web origins may call `/mcp`. The protocol requires this guard against DNS rebinding."""

import re

from django.conf import settings
from django.utils.translation import gettext_lazy as _

from core.errors import ApiError

_LOOPBACK = re.compile(r"https?://(?:localhost|127(?:\.\d{1,3}){3}|\[::1\])(?::\d+)?")
_DEFAULT_PORT = re.compile(r"^(https://.*):443$|^(http://.*):80$")


def refuse_foreign(origin: str | None) -> None:
    if not origin or _LOOPBACK.fullmatch(origin):
        return
    if _canonical(origin) not in map(_canonical, [settings.KAIWU_PUBLIC_URL, *settings.KAIWU_MCP_ORIGINS]):
        problem = _("Pages from this origin may not call MCP. The operator can add it to KAIWU_MCP_ORIGINS.")
        raise ApiError("forbidden_origin", problem)


def _canonical(origin: str) -> str:
    return _DEFAULT_PORT.sub(r"\1\2", origin.lower())
