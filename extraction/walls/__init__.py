"""A wall is a page that answers 200 but stands in for the real one, such as a CAPTCHA or a login prompt.

A page is a wall when turning the reader away is most of what it says. Phrases count only at the start of a
clause, as they are said to the reader, so that writing about them is not mistaken for them.
"""

import re
from collections import Counter

from selectolax.lexbor import LexborHTMLParser

from extraction.metadata.strings import weight
from extraction.walls.phrases import (
    CHALLENGE_PAGE,
    EXPLAINS,
    FEED,
    FILLER,
    LABEL,
    MESSAGE_PAGE,
    SCRIPTS_NEEDED,
    WALL,
)
from retrieval.chinese import fold

# These sizes are in bytes of UTF-8, and were chosen by judgement. An aside is any text but the wall's message.
_MAX_WALL = 3000  # No wall says more.
_ASIDES_TO_A_TITLED_MESSAGE = 800  # Allowed when both the title and the text turn the reader away.
_ASIDES_TO_A_TITLE = {"not_found": 200}  # Allowed when only the title does. Error pages often add a joke.

_CLAUSE_END = re.compile(r"[\n,。!?;:|、]|\.+(?!\w)|\s[-–—·]\s|(?<![ -~])[ _-](?![ -~])")
_MOUNT_POINTS = "#root, #app, #__next, #__nuxt, app-root"
_CAPTCHA_WIDGETS = ".g-recaptcha, .h-captcha, .cf-turnstile, iframe[src*=captcha], [id*=captcha]"
_UNSEEN = ["script", "style", "template", "svg", "nav", "footer", "select"]


def wall_in(title: str | None, text: str) -> str | None:
    """Return the failure's code, if the page is a wall."""
    if len(text) > _MAX_WALL or weight(text := _before_any_feed(text)) > _MAX_WALL:
        return None
    heading = _clauses(title or "")
    if len(heading) == 1 and CHALLENGE_PAGE.fullmatch(heading[0]):
        return "verification"
    titled = _titled(heading)
    clauses = [clause for clause in _clauses(text) if not (titled and clause in heading)]
    codes = {clause: _code(clause) for clause in clauses}
    if not (titled or any(codes.values())):
        return None
    asides = sum(weight(clause) for clause in clauses if not codes[clause] and not _is_filler(clause))
    said = {
        clause: code for clause, code in codes.items() if code and not (asides and LABEL.fullmatch(clause))
    }
    if titled and asides <= (_ASIDES_TO_A_TITLED_MESSAGE if said else _ASIDES_TO_A_TITLE.get(titled, 60)):
        return "captcha" if titled == "verification" and "captcha" in said.values() else titled
    is_a_message = (
        said and asides <= _ASIDES_TO_A_TITLED_MESSAGE and any(map(MESSAGE_PAGE.fullmatch, heading))
    )
    # A notice may use one such phrase. Only a wall goes on about it.
    if is_a_message or min(len(said), 3) * sum(map(weight, said)) > asides:
        return Counter(said.values()).most_common(1)[0][0]
    return None


def wall_without_content(source: str, title: str | None) -> str | None:
    """A wall's message may have been taken for boilerplate, or it may have no words at all."""
    tree = LexborHTMLParser(source)
    tree.strip_tags(_UNSEEN)
    text = tree.body.text(separator="\n", strip=True, skip_empty=True) if tree.body else ""
    return wall_in(title, text) or ("captcha" if not text and tree.css_first(_CAPTCHA_WIDGETS) else None)


def is_script_shell(source: str, text: str) -> bool:
    """Tell whether the page's content is still to be written by its scripts."""
    if len(text) > 400:
        return False
    tree = LexborHTMLParser(source)
    if not tree.css_first("script:not([type*=json])"):
        return False
    clauses = _clauses(text)
    pleas = sum(weight(clause) for clause in clauses if SCRIPTS_NEEDED.search(clause))
    rest = sum(weight(clause) for clause in clauses if not _is_filler(clause))
    if 2 * pleas >= rest and (pleas or not clauses):
        return True
    has_a_sentence = re.search(r"[。！，]|\w \w+[.!](?!\w)", text) and "©" not in text
    return not has_a_sentence and any(not node.text(strip=True) for node in tree.css(_MOUNT_POINTS))


def is_placeholder(line: str) -> bool:
    """Tell whether a line only says "Loading", or asks for scripts to be turned on."""
    return any(map(SCRIPTS_NEEDED.search, _clauses(line)))


def _before_any_feed(text: str) -> str:
    feed = FEED.search(text)
    return text[: feed.start()] if feed and not re.search(r"。|\.\s", text[feed.end() :]) else text


def _titled(heading: list[str]) -> str | None:
    """A wall's title is its message and perhaps the site's name. An article's goes on to explain."""
    if any(map(EXPLAINS.search, heading)):
        return None
    codes = [code for clause in heading if (code := _code(clause))]
    others = [clause for clause in heading if not _code(clause) and not _is_filler(clause)]
    return codes[0] if codes and sum(map(weight, others)) <= 24 else None


def _is_filler(clause: str) -> bool:
    return weight(clause) <= 60 and bool(FILLER.search(clause))


def _code(clause: str) -> str | None:
    match = WALL.match(clause) if len(clause) < 200 else None
    return match.lastgroup if match else None


def _clauses(text: str) -> list[str]:
    parts = _CLAUSE_END.split(fold(text).replace("’", "'"))
    return [clause for part in parts if (clause := " ".join(part.strip(" \t\"'()[]「」【】“”*~-").split()))]
