"""A text's language is told from the text itself, because templates often declare another."""

import re
from functools import cache
from typing import Any

from retrieval.chinese import HAN, HANGUL, KANA, script_of

# These were chosen by judgement.
_SAMPLE = 200  # Characters from each of five places in a long text.
_MIN_WORDS = 3  # Fewer do not show a language.
_MIN_CONFIDENCE = 0.4  # The identifier's probability at which it is believed.
_SURE = 0.9  # The probability at which it overrules a declared language.

_TAG = re.compile(r"([a-z]{2,3})(?:-[a-z0-9]{1,8})*")
_NOT_PROSE = re.compile(r"https?://[!-~]+")
_HAN, _KANA, _HANGUL = (re.compile(f"[{letters}]+") for letters in (HAN, KANA, HANGUL))
_WORD = re.compile(rf"[^\W\d_{HAN}{KANA}{HANGUL}]+")
# These are common only in English, so that most texts never load the model's 70 MB.
_ENGLISH = re.compile(
    r"\b(?:the|and|with|that|this|from|you|your|how|what|which|have|has|been|were|they|their|it's|our|about)\b"
)


def language_of(text: str, declared: str | None = None) -> str | None:
    """Return a BCP 47 tag with no region. `declared` decides only what the text leaves open."""
    sample = _NOT_PROSE.sub(" ", _sample(text))
    claimed = _normalised(declared)
    words = _WORD.findall(sample)
    return _cjk(sample, len(words), claimed) or _alphabetic(sample, len(words), claimed)


def _sample(text: str) -> str:
    """Sample the whole text, since a Chinese text may open with an English abstract or be half code."""
    if len(text) <= 5 * _SAMPLE:
        return text
    return " ".join(text[start : start + _SAMPLE] for start in range(0, len(text) - 4, len(text) // 5))


def _normalised(declared: str | None) -> str | None:
    tag = _TAG.fullmatch((declared or "").strip().lower().replace("_", "-"))
    if not tag or tag[1] in ("und", "mul", "zxx"):
        return None
    if tag[1] != "zh":
        return tag[1]
    subtags = set(tag[0].split("-"))
    if "hans" not in subtags and subtags & {"hant", "tw", "hk", "mo"}:
        return "zh-Hant"
    return "zh-Hans" if subtags & {"hans", "cn", "sg"} else "zh"


def _cjk(sample: str, words: int, claimed: str | None) -> str | None:
    if sample.isascii():
        return None
    han, kana, hangul = ("".join(letters.findall(sample)) for letters in (_HAN, _KANA, _HANGUL))
    letters = len(han) + len(kana) + len(hangul)
    # Chinese is full of English names and code, while English seldom quotes much Chinese.
    if not letters or letters < 0.6 * words:
        return None
    if len(hangul) > len(han) + len(kana):
        return "ko"
    # Chinese borrows の for ornament.
    if len(kana.replace("の", "")) > 0.15 * letters or (claimed == "ja" and (kana or letters < 20)):
        return "ja"
    if script := script_of(han[:300]):
        return f"zh-{script}"
    return claimed if claimed in ("zh-Hant", "zh-Hans") else "zh"


def _alphabetic(sample: str, words: int, claimed: str | None) -> str | None:
    if not words:
        return claimed
    if claimed and claimed[:2] in ("zh", "ja", "ko") and words >= 2 * _MIN_WORDS:
        claimed = None
    if words < _MIN_WORDS:
        return claimed
    english = len(_ENGLISH.findall(sample.lower())) / words
    if english >= (0.02 if claimed == "en" else 0.08):
        return "en"
    language, confidence = load_identifier().classify(sample)
    if confidence < (_SURE if claimed else _MIN_CONFIDENCE):
        return claimed
    # The model takes terse English for Nigerian Pidgin.
    return "en" if language == "pcm" else _normalised(language)


@cache
def load_identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
