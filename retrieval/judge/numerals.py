"""The value of a number written in digits, Chinese numerals or English words."""

import re
from decimal import Decimal

HAN_DIGITS = dict(zip("零一二三四五六七八九", range(10), strict=True)) | {"〇": 0, "○": 0, "两": 2}
_SMALL_WORDS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen"""
_TENS_WORDS = "twenty thirty forty fifty sixty seventy eighty ninety"
SMALL = {word: value for value, word in enumerate(_SMALL_WORDS.split())}
TENS = {word: 10 * value for value, word in enumerate(_TENS_WORDS.split(), 2)}
_ORDINAL_WORDS = "first second third fourth fifth sixth seventh eighth ninth tenth"
ORDINALS = {word: value for value, word in enumerate(_ORDINAL_WORDS.split(), 1)}
_SCALES = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "亿": 10**8, "兆": 10**12}
_SCALES |= {"hundred": 100, "thousand": 1000, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_WORDS = HAN_DIGITS | SMALL | TENS | ORDINALS
_PART = re.compile(r"\d*\.?\d+|[a-z]+|[^\s-]")
_HAN_TO_DIGITS = str.maketrans({han: str(value) for han, value in HAN_DIGITS.items()} | {"点": "."})
_ABBREVIATED = re.compile("([百千万])[1-9]$")


def value_of(spelling: str) -> tuple[Decimal, Decimal]:
    """The number, and what its last written place is worth."""
    digits = spelling.replace(",", "").replace("廿", "二十").replace("卅", "三十").translate(_HAN_TO_DIGITS)
    terms: list[Decimal] = []
    step = Decimal(1)
    for part in _PART.findall(digits):
        if scale := _SCALES.get(part):
            smaller = [term for term in terms if term < scale]
            terms = [term for term in terms if term >= scale] + [
                sum(smaller or [Decimal(1)], Decimal(0)) * scale
            ]
            step *= scale
        elif part != "and":
            terms.append(Decimal(_WORDS.get(part, part)))
            step = Decimal(1).scaleb(int(terms[-1].as_tuple().exponent))
    if short := _ABBREVIATED.search(digits):  # 三千五 is 3,500.
        step = Decimal(_SCALES[short[1]] // 10)
        terms[-1] *= step
    # 五十 is as exact as 50; only large units, as in 5萬, are a way of rounding.
    return sum(terms, Decimal(0)), step if step < 1 or re.search(
        "[千万亿兆]|sand|llion", digits
    ) else Decimal(1)
