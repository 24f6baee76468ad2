"""A claim such as "X的導演是Y" or "Who directed X? Y" gives a value for a topic, and the topic ends in an attribute."""

import re
from dataclasses import dataclass
from functools import cached_property

from retrieval.judge.clauses import MARK, Clause
from retrieval.judge.figures import Figure
from retrieval.tagging import tagged_words

_ANSWER = re.compile(r"([^,;]{3,80}(?:\?|[^\x00-\x7f](?= )| (?=[^\x00-\x7f])))[ :]*([^,;?]{1,40}?)[.。]?")
_EQUATION = re.compile(r"([^,;]{2,60}?)(?:(?<!不)是|为| is | was )([^,;?]{1,40}?)[.。]?")
# These ask, or say what kind of value is wanted, so a source need not repeat them.
_ASKING = re.compile(
    r"是哪[个部家位]\w\w\??$|什么时候|何时|什么|(?:多少|几(?!内亚|何)|哪)[个位名人块家部里儿年天]?|谁|日期|时间|年份|地点|数量|名字|得主"
    r"|(?:国家|城市)(?![^是?])|^电影|^电视剧|\b(?:who|what|when|where|which|how m\w+|did|does|do|name|date|year)\b"
)
_ASKS_TIME = re.compile(r"时|日|天|年份|哪.?年|\b(?:when|date|year)\b")
_ASKS_DOER = re.compile(r"^(?:谁|哪[个家位]\w\w|who )(?!是|is |was )|谁\w\w?的\??$")
_ALIKE = """导演 执导, 举办 举行 召开 主办 承办, 举办国 主办国 东道主 举办地 主办地 主办权 举办权,
    作者 作家 所著 创作, 发售 发行 上市 开售, 发布 推出, 创始人 创办人 创立 创办 创建, 上映 公映, 首播 开播 播出,
    去世 逝世, 出生 生于, 冠军 夺冠, 增长 增速 增长率, 营收 收入, 施行 实施 生效, 刺杀 暗杀,
    国内 中国 我国 全国 内地 大陆, 经济 gdp 生产总值"""
_SYNONYMS = {word: group for group in map(str.split, _ALIKE.split(",")) for word in group}
# The words that join a value to its topic, by the letter that stands for them in `values`. The last have none.
_JOINING = {
    ",": ", ; 。 ! ? . |",
    "+": "、 / 和 与 及 以及 并 兼 and",
    "'": "的 之 of s",
    "~": "至 到",
    "L": """: - — 是 就是 即 为 被 定为 称为 名为 改为 叫 叫做 达 达到 高达 有 共有 共 总共 共计 总计
        is was are were has have""",
    "A": "在 于 由 自 位于 定于 将于 由于 搭载 采用 by in on at",
    "G": "成为 获 获得 夺得 赢得 斩获 拿下 拿到 取得 获评 当选 任 担任 出任 就任 won became",
    "B": "击败 战胜 力克",
    "O": "发生 爆发",
    "S": "宣布 确定 祝贺",
    "": """了 吗 呢 也 则 就 已 已经 将 仅 总 届 该 本 此 此次 本次 本届 该片 本片 该剧 该书 影片 公司 集团 市
        时任 现任 候任 新任 原著 最终 最后 正式 共同 联合 领衔 同比 比上年 实现 累计 全年 每年
        时间 北京时间 当地时间 日期 开始 the a an its""",
}
LETTER_OF = {word: letter for letter, words in _JOINING.items() for word in words.split()}
TITLE = "《[^《》]*》"
_UNCUT = "比上年|(?:北京|当地)时间"
_PIECE = re.compile(
    rf"({MARK}|{TITLE}|{_UNCUT}|[a-z\d]+|[,;。!?|、/:—-]|\.(?= |$))|([^\W\x00-\x7f]+?(?={_UNCUT}|\W|[a-z\d]|$))"
)


def tagged(text: str) -> list[tuple[str, str]]:
    """Cut a text into words, each with its part of speech. What is not Chinese is tagged as a noun."""
    pieces = _PIECE.findall(text)
    return [word for whole, han in pieces for word in (tagged_words(han) if han else [(whole, "n")])]


def loosely(text: str) -> str:
    """Return a pattern that finds the text with any spaces, and with any figures in place of its own."""
    letters = (
        MARK if re.match(MARK, each) else re.escape(each) for each in text.strip("《》").replace(" ", "")
    )
    pattern = " ?".join(letters).replace("·", "[·•・]")
    return f"(?<![a-z]){pattern}(?![a-z])" if re.search("^[a-z]|[a-z]$", text) else pattern


def spellings(word: str) -> str:
    forms = {word, re.sub("(?<=..)[量数]$", "", word), *_SYNONYMS.get(word, ())}
    return "|".join(map(loosely, sorted(forms, key=len, reverse=True)))


@dataclass(frozen=True)
class ValueClaim:
    topic: Clause
    value: Clause
    has_attribute: bool  # "X的導演是Y" has one, and "教師節是9月28日" has none.

    @classmethod
    def of(cls, claim: Clause) -> "ValueClaim | None":
        parts = _ANSWER.fullmatch(claim.text) or _EQUATION.fullmatch(claim.text)
        if not parts or not re.search(rf"[的?]|\bthe |[^ -~] | [^ -~]|{MARK}", claim.text):
            return None  # 貓是動物 cannot be turned round.
        topic, value = (Clause(part.strip(), claim.known) for part in parts.groups())
        is_owned = parts.re is _ANSWER or bool(re.search("的|of |'s ", topic.text))
        return cls(topic, value, is_owned and value.text not in topic.text) if value.words else None

    @cached_property
    def words(self) -> list[str]:
        """Return the topic's own words, without its figures. A title is one word, and so is 台北大學."""
        subject_first = " ".join(self.topic.text.split(" of ", 1)[::-1])
        pieces = re.split(f"({TITLE})", subject_first)
        text = "".join(each if at % 2 else _ASKING.sub(" ", each) for at, each in enumerate(pieces))
        words = (word for word, _tag in tagged(text) if word not in LETTER_OF and not re.match(MARK, word))
        return re.sub("\0(?=大学|学院|银行|医院)", "", "\0".join(words)).split("\0")

    @cached_property
    def attribute(self) -> str:
        """Return the topic's last word, or the verb of a question such as 誰發明了電話."""
        is_first = _ASKS_DOER.match(self.topic.text) and not re.search("赢得|获得|夺得|won ", self.topic.text)
        return self.words[0 if is_first else -1]

    @cached_property
    def kind(self) -> str:
        """Return what the value is: a date, another figure, the doer or the object of an act, or another name."""
        if re.match(MARK, self.value.text):
            return "date" if self.value.figures[0].date and _ASKS_TIME.search(self.topic.text) else "figure"
        if _ASKS_DOER.search(self.topic.text):
            return "doer"
        return "object" if re.search(r"了(?:谁|哪|什么)|\bdid ", self.topic.text) else "name"

    def names(self, figure: Figure) -> bool:
        """Tell whether the topic names a figure. An amount for August 2022 is not the amount for 2022."""
        is_one_month = self.kind == "figure" and figure.date[2:] == (0,)
        months = [(), figure.date[1:2], *([] if is_one_month else [(0,)])]
        return any(own.value == figure.value and own.date[1:2] in months for own in self.topic.figures)

    def is_covered_by(self, text: Clause) -> bool:
        """Every word counts, or 男子 would pass for 女子. A short form such as 歐冠 needs only its characters."""
        values, letters = {figure.value for figure in text.figures}, set(text.text)
        return all(figure.value in values for figure in self.topic.figures) and all(
            re.search(spellings(word), text.text)
            or (len(word) <= 3 and not word.isascii() and set(word) <= letters)
            for word in self.words
        )
