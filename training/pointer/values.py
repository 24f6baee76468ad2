"""This module makes up the names and figures of the pointer's lessons about everyday things."""

import calendar
import re
from enum import IntEnum
from random import Random


class Language(IntEnum):
    ENGLISH = 0
    CHINESE = 1


_SYLLABLES = re.findall("..", "balekominaturosavidenoriluhamepogatezu")
_ENDINGS = ["", "n", "r", "x", "l", "s", "th"]
_SURNAMES = "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林罗高"
_CHARACTERS = "华明文安海清宏达新泰永丰瑞康德云天乐嘉宁美兴东南青山"


class Values:
    def __init__(self, random: Random) -> None:
        self._random = random

    def brand(self, language: Language) -> str:
        if language is Language.CHINESE:
            return "".join(self._random.sample(_CHARACTERS, 2))
        return "".join([*self._random.sample(_SYLLABLES, 2), self._random.choice(_ENDINGS)]).title()

    def make(self, kind: str, language: Language) -> str:
        """Return a value of a kind that is named here, or one of the `English/Chinese` alternatives given."""
        number, choice = self._random.randint, self._random.choice
        year, month, day, name = number(1995, 2030), number(1, 12), number(1, 28), self.brand(language)
        named = {
            "money": (choice(["$#", "£#", "$#.99", "# euros"]), choice(["#元", "#元", "#万元"])),
            "percent": ("#%", "#%"),
            "date": (f"{calendar.month_name[month]} {day}, {year}", f"{year}年{month}月{day}日"),
            "time": (f"{month}:30 {choice('ap')}m", f"{month + 8}:30"),
            "phone": (f"555-0{number(100, 199)}", f"010-{number(10**7, 10**8)}"),
            "email": (f"{self.brand(Language.ENGLISH).lower()}@example.com",) * 2,
            "person": (f"{name} {self.brand(language)}", choice(_SURNAMES) + name),
            "place": (name + choice(["ton", "ville", " City"]), name + choice("市县区")),
            "company": (f"{name} Ltd", f"{name}公司"),
        }
        form = named[kind][language] if kind in named else choice(kind.split(";")).split("/")[language]
        return re.sub("#", lambda _mark: str(number(2, choice([12, 90, 900]))), form)
