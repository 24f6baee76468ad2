import re
from functools import lru_cache

_PARTS = re.compile(r"(?:https?://)?(?:[^/?#@]*+@)?([^/?#]*)([^?#]*)(?:\?([^#]*))?(?:#(.*))?", re.I | re.S)
_MIRROR_HOST = re.compile(r"^(?:(?:www|m|mobile|wap)\.)+(?=.+\.)|(?<=\.)m\.(?=.+\.)|\.?(?::80|:443)?$")
_ESCAPES = re.compile("(?:%[0-9a-fA-F]{2})+")  # Decoding whole runs is several times quicker than `unquote`.
_TRACKING = re.compile(
    r"(?:utm_\w+|fbclid|gclid|dclid|gbraid|wbraid|msclkid|yclid|igshid|srsltid|mc_[ce]id|_ga|_gl"
    r"|spm|spm_id_from|vd_source|share_source|share_medium)(?:=|$)",
    re.I,
)


def without_tracking(url: str) -> str:
    """Return the address without the parameters that only say who sent the visitor."""
    if "?" not in url:
        return url
    address, mark, fragment = url.partition("#")
    base, _, query = address.partition("?")
    if not query:
        return url
    kept = "&".join(pair for pair in query.split("&") if not _TRACKING.match(pair))
    return f"{base}{'?' if kept else ''}{kept}{mark}{fragment}"


def page_key(url: str) -> str:
    """Return a key that is equal for the http, https, mobile and tracked addresses of one page."""
    parts = _PARTS.match(without_tracking(url))
    assert parts  # Every part is optional.
    host, path, query, fragment = parts.groups("")
    key = _site(host) + _unescaped(path).rstrip("/")
    if query:
        key += "?" + "&".join(sorted(map(_unescaped, query.split("&"))))
    # A script may route on the fragment.
    return f"{key}#{fragment}" if fragment.startswith(("/", "!")) else key


@lru_cache(4096)
def _site(host: str) -> str:
    return _MIRROR_HOST.sub("", host.lower())


def _unescaped(part: str) -> str:
    if "%" not in part:
        return part
    # Chinese sites still escape GBK and Big5 bytes, which must stay distinct.
    return _ESCAPES.sub(
        lambda run: bytes.fromhex(run[0].replace("%", "")).decode(errors="backslashreplace"), part
    )
