"""This module makes queries from a sentence by rule, in the forms that people type into a search engine."""

import re
from random import Random

from jieba import posseg

YEAR = re.compile(r"(?<!\d)(?:1[5-9]|20)\d\d(?!\d)")
# The ways to ask for a word, by jieba's part of speech. "year" stands for a date.
_ASKING = {
    "year": ["时间", "的时间", "是什么时候", "是哪一年", "日期", "在什么时候"],
    "nr": ["是谁", "的是谁", "的人是谁", "叫什么"],
    "ns": ["在哪", "在哪里", "地点", "是哪个国家", "的城市", "在哪个地方"],
    "m": ["多少", "是多少", "有多少", "数量", "有几个", "人数"],
    "n": ["是什么", "有哪些", "的原因", "怎么样", "是什么意思", "怎么办", "的方法", "", "", ""],
}
_ENGLISH_OPENINGS = ["what is", "how does", "why do", "how many", "who", "when was", "how to", "", "", "", ""]
_ENGLISH_WORD = re.compile(r"[A-Za-z][\w-]{3,}|\d{4}")


def chinese_query(title: str, sentence: str, random: Random) -> str:
    """Return a few neighbouring words of the sentence, and ask for a word that is left out."""
    words = [
        ("year" if YEAR.fullmatch(word) else tag[:2], word)
        for word, tag in posseg.cut(sentence[:90], HMM=False)
        if len(word) > 1 and (tag[0] in "nvmjatl" or tag == "eng")
    ]
    if len(words) < 3:
        return title
    askable = [each for each in words if each[0] in _ASKING and each[0] != "n"]
    kind, answer = random.choice(askable if askable and random.random() < 0.8 else words)
    rest = [word for tag, word in words if word != answer and tag != "year"]
    start = max(min(words.index((kind, answer)) + random.randint(-4, 1), len(rest) - 2), 0)
    chosen = rest[start : start + random.randint(2, 4)]
    if len(title) < 12 and title not in chosen and random.random() < 0.5:
        chosen = [title, *chosen[:3]]
    if kind != "year" and (year := YEAR.search(sentence)) and random.random() < 0.7:
        chosen.insert(0, f"{year[0]}年")
    if len(chosen) > 2 and random.random() < 0.35:
        chosen.insert(-1, "的")
    elif random.random() < 0.1:
        return " ".join(chosen)
    return "".join(chosen) + random.choice(_ASKING.get(kind, _ASKING["n"])) + random.choice(["", "", "？"])


def english_query(title: str, sentence: str, random: Random) -> str:
    source = title if random.random() < 0.4 else sentence
    words = _ENGLISH_WORD.findall(source) if random.random() < 0.6 else source.split()
    start = random.randrange(max(len(words) - 4, 1))
    query = " ".join([random.choice(_ENGLISH_OPENINGS), *words[start : start + random.randint(2, 7)]]).strip()
    return query.lower() if random.random() < 0.6 else query


def with_years_moved(text: str, years: int) -> str:
    return YEAR.sub(lambda year: str(int(year[0]) + years), text)
