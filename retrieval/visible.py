import re

# Controls, direction overrides, zero-width spaces, surrogates and tag characters. Joiners stay: emoji need them.
_INVISIBLE = re.compile(
    "[\0-\x08\x0e-\x1f\x7f-\x9f\xad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ud800-\udfff\ufeff"
    "\U000e0000-\U000e007f]"
)
# The flags of England, Scotland and Wales are the only honest use of tag characters.
_TAGGED_FLAG = re.compile("(\U0001f3f4\U000e0067\U000e0062[\U000e0061-\U000e007a]{3}\U000e007f)")


def visible(text: str) -> str:
    """Return the text without the characters that a reader cannot see but a model would obey."""
    if text.isprintable() or not _INVISIBLE.search(text):
        return text
    parts = _TAGGED_FLAG.split(text)
    parts[::2] = [_INVISIBLE.sub("", part) for part in parts[::2]]
    return "".join(parts)
