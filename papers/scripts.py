import re

from retrieval.chinese import CJK, HAN, HANGUL, KANA

_SCRIPTS = {"ja": f"[{KANA}]", "ko": f"[{HANGUL}]", "zh": f"[{HAN}]", "en": "[A-Za-z]"}
_PATTERNS = {language: re.compile(letters) for language, letters in _SCRIPTS.items()}
_CJK = re.compile(f"[{CJK}]")
_LATIN_WORD = re.compile("[A-Za-z]+")


def language_by_script(text: str) -> str | None:
    return next((language for language, letters in _PATTERNS.items() if letters.search(text)), None)


def is_cjk(text: str) -> bool:
    """Tell whether the text is mostly CJK. An English title may quote a character or two."""
    return not text.isascii() and len(_CJK.findall(text)) > len(_LATIN_WORD.findall(text))
