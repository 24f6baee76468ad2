"""Languages and regions are understood however a caller spells them."""

import re
from dataclasses import dataclass
from functools import cache

import babel

from retrieval.chinese import HANGUL, KANA, fold, has_han

_TRADITIONAL_REGIONS = ("TW", "HK", "MO")
_TAG = re.compile(r"([a-z]{2,3})(?:[-_]([a-z]{4}))?(?:[-_]([a-z]{2}|\d{3}))?")
_KANA = re.compile(f"[{KANA}]")
_HANGUL = re.compile(f"[{HANGUL}]")
_REGION_NICKNAMES = {
    **dict.fromkeys(("uk", "britain", "great britain", "england"), "GB"),
    **dict.fromkeys(("usa", "america", "united states of america"), "US"),
    **dict.fromkeys(("hong kong", "hongkong", "香港"), "HK"),
    **dict.fromkeys(("macau", "macao", "澳门"), "MO"),
    **dict.fromkeys(("mainland china", "大陆", "中国大陆"), "CN"),
    "korea": "KR",
    "turkey": "TR",
    "czech republic": "CZ",
    "myanmar": "MM",
    "congo": "CG",
}
_LANGUAGE_NICKNAMES = {
    **dict.fromkeys(("繁中", "繁体", "正体中文", "cht", "zh-cht"), "zh-hant"),
    **dict.fromkeys(("简中", "简体", "mandarin", "chs", "zh-chs"), "zh-hans"),
    **dict.fromkeys(("yue", "cantonese", "粤语", "广东话"), "zh-hk"),
    "jp": "ja",
    "kr": "ko",
    "cn": "zh-cn",
    "tw": "zh-tw",
    "hk": "zh-hk",
}


@dataclass(frozen=True, slots=True)
class Locale:
    language: str
    script: str | None = None  # For Chinese: Hant, Hans, or None for either.
    region: str | None = None

    @property
    def tag(self) -> str:
        """Return the language and region. For Chinese the region also tells the script, as engines expect."""
        if self.language != "zh":
            return f"{self.language}-{self.region}" if self.region else self.language
        if self.script != "Hant":
            return "zh-CN"
        return "zh-HK" if self.region in ("HK", "MO") else "zh-TW"

    @property
    def market(self) -> str:
        """Return the country to name to an engine, or "". Traditional text never gets CN, nor Simplified TW."""
        if self.language == "zh" and self.region in (None, "CN", *_TRADITIONAL_REGIONS):
            return self.tag.removeprefix("zh-")
        return self.region or ""

    @property
    def interface_language(self) -> str:
        """Return the nearest of the languages that Kaiwu's own messages are written in."""
        return {"Hant": "zh-hant", "Hans": "zh-hans"}.get(self.script or "", "en")


TAIWAN = Locale("zh", "Hant", "TW")


def parse_locale(spelling: str) -> Locale | None:
    """Understand `zh-TW`, `zh_tw`, `zh-Hant`, `Traditional Chinese`, `繁體中文`, `Taiwan` and the like."""
    name = fold(spelling.strip())
    if locale := _from_tag(_LANGUAGE_NICKNAMES.get(name, name)):
        return locale
    if tag := _names("languages").get(name):
        return _from_tag(tag.lower())
    if region := parse_region(name):
        return _from_tag(f"{main_language(region)}-{region.lower()}")
    return None


def main_language(region: str) -> str:
    return str(babel.core.get_global("likely_subtags").get(f"und_{region}", "en")).partition("_")[0]


def chinese_in(region: str) -> Locale:
    return Locale("zh", "Hant" if region in _TRADITIONAL_REGIONS else "Hans", region)


def parse_region(spelling: str) -> str | None:
    """Return the ISO 3166 code of a country given by code or by name."""
    name = fold(spelling.strip())
    code = _REGION_NICKNAMES.get(name) or _names("territories").get(name, name.upper())
    return code if len(code) == 2 and code != "ZZ" and code in _english().territories else None


def language_by_writing(text: str) -> str | None:
    """Return `zh`, `ja` or `ko` if the characters tell, and otherwise None."""
    if _HANGUL.search(text):
        return "ko"
    # Taiwanese shop names borrow の.
    if _KANA.search(text.replace("の", "")):
        return "ja"
    return "zh" if has_han(text) else None


def _from_tag(tag: str) -> Locale | None:
    parts = _TAG.fullmatch(tag)
    if not parts or parts[1] not in _english().languages:
        return None
    language, script = parts[1], (parts[2] or "").title()
    region = parse_region(parts[3]) if parts[3] else None
    if not region and (parts[3] or "").isalpha():
        return None
    if language != "zh":
        return Locale(language, None, region)
    if script in ("Hant", "Hans"):
        return Locale(language, script, region)
    return chinese_in(region) if region else Locale(language)


@cache
def _english() -> babel.Locale:
    return babel.Locale("en")


@cache
def _names(kind: str) -> dict[str, str]:
    readers = [babel.Locale.parse(code) for code in ("zh_Hant", "zh_Hans", "en")]
    return {
        fold(name).replace(" & ", " and "): code
        for reader in readers
        for code, name in getattr(reader, kind).items()
    }
