import re
import unicodedata
from functools import cache

from babel import Locale
from babel.core import get_global

from papers.formats.values import line

_FIRST_WORD = re.compile(r"[^\W\d_]+")
_OTHER_NAMES = {"cn": "zh", "汉语": "zh", "简体中文": "zh", "繁體中文": "zh", "英文": "en", "american": "en"}


@cache
def _codes() -> dict[str, str]:
    names = [*Locale("en").languages.items(), *Locale("zh").languages.items()]
    names += [(code, code) for code, _ in names]
    names += [(code, alias) for alias, code in get_global("language_aliases").items() if len(alias) == 3]
    return {name.lower(): code for code, name in names if len(code) == 2} | _OTHER_NAMES


def language(value: object) -> str:
    """Return the ISO 639-1 code for a language's name or other code. Where several are named, the first counts."""
    word = _FIRST_WORD.match(unicodedata.normalize("NFKC", line(value)).lower())
    return _codes().get(word[0], "") if word else ""
