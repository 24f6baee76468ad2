"""This module normalises and joins URLs.

Everything uses one WHATWG parser, so that no two steps see different hosts.
"""

import re

from ada_url import URL, HostType

from extraction.failures import PageFailure

MAX_URL_LENGTH = 8192

_INVISIBLE = re.compile("[\u200b\u200e\u200f\u2060\ufeff]")
_WRAPPERS = {"<>", '""', "''", "“”", "「」"}
_MARKDOWN_LINK = re.compile(r"\[[^\]]*\]\((\S+)\)")
_FULL_WIDTH_SCHEME = re.compile(r"^(https?)[:：][/／]{2}", re.I)
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))", re.I)  # Not host:port.


def normalise_url(typed: str) -> str:
    """Return the http(s) URL that a person means by what they pasted. Its host is checked when it is fetched."""
    text = _tidied(typed)
    url = _parsed(text) if _SCHEME.match(text) else _with_guessed_scheme(text)
    return _href(url)


def https_is_a_guess(typed: str) -> bool:
    text = _tidied(typed)
    if _SCHEME.match(text):
        return False
    return _with_guessed_scheme(text).protocol == "https:" and not _parsed(f"http://{text}").port


def join_url(base: str, link: str) -> str:
    return _href(_parsed(link, base))


def _tidied(typed: str) -> str:
    if len(typed) > MAX_URL_LENGTH:
        raise PageFailure("forbidden_url")
    text = _INVISIBLE.sub("", typed).strip()
    if link := _MARKDOWN_LINK.fullmatch(text):
        text = link[1]
    if text[:1] + text[-1:] in _WRAPPERS:
        text = text[1:-1].strip()
    return _FULL_WIDTH_SCHEME.sub(r"\1://", text)


def _with_guessed_scheme(text: str) -> URL:
    """A browser's address bar guesses https, but http for an IP address or an unusual port."""
    text = text.removeprefix("//")
    url = _parsed(f"http://{text}")
    is_name = url.host_type == HostType.DEFAULT
    is_word = is_name and "." not in url.hostname.strip(".") and not url.port
    if is_word or url.username or text.startswith(("/", "\\", ".")):  # A word, an email address or a path.
        raise PageFailure("forbidden_url")
    secure = _parsed(f"https://{text}")
    return secure if url.port == "443" or (is_name and not secure.port) else url


def _parsed(text: str, base: str | None = None) -> URL:
    try:
        url = URL(text, base)
    except ValueError:
        raise PageFailure("forbidden_url") from None
    if not (href := url.href).startswith(("http:", "https:")) or len(href) > MAX_URL_LENGTH:
        raise PageFailure("forbidden_url")
    return url


def _href(url: URL) -> str:
    page, _mark, fragment = url.href.partition("#")
    # A fragment names the same page, unless a script routes on it.
    return f"{page}#{fragment}" if fragment.startswith(("/", "!")) else page
