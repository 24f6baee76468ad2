"""These words change what the words around them assert. The patterns are for folded text."""

import re


def _any_of(chinese: str, english: str) -> str:
    """White space separates the alternatives, and an underscore is a space within one."""
    return rf"{'|'.join(chinese.split())}|\b(?:{'|'.join(english.split())})\b".replace("_", " ")


_DENIAL = _any_of(
    r"""(?<![歌民童])谣 否认 驳斥 不实 不属实 (?:非|不是)(?:事实|真的) 并非如此 假消息 假新闻 误传 误称 谎称 迷思 误解
    是假的 是错 不正确 (?:未[经获被]?|无法|待)证实 [没无]有?证据 (?:被|遭到?)推翻 (?<!\w)错误(?!\w) 存疑
    纯属虚构 [并绝]无此事 子虚乌有 [没无]有?(?:科学|事实)?[依根]据""",
    r"""false(?:ly)? untrue wrong(?:ly)? incorrect(?:ly)? mistaken(?:ly)? myths? hoax rumou?r\w* den(?:y|ies|ied|ying)
    debunk\w* refut\w* disprove\w* un(?:confirmed|proven|founded|verified) misconception nonsense baseless retracted
    (?:not|\w+n.t)_(?:true|the_case) no_(?:evidence|proof) (?:not|never)_been_(?:prove|confirm)\w+ discredited
    fake_news""",
)
_HEARSAY = _any_of(
    "据[传说称报闻悉] 传[说闻言出] [相网外盛]传 [声宣]称 指控 疑似 消息[指称人] 透露 爆料 听说 网友 [笑戏]称 玩笑",
    r"""alleg\w* reportedly supposedly purport\w* said says? claim(?:s|ed|ing)? believe[sd]? thinks? thought
    jok(?:ed|ing\w*) quipped""",
)
_CONDITION = _any_of("如果 假如 假若 倘若 除非 前提是 只要", "if unless provided_that assuming as_long_as")
# "For children, it is free" does not say that it is free.
_RESTRICTION = (
    r"^如(?![今同此下上图])|^除.*外$|(?:的话|[^作记学笔或前后]者|方面|情况下)$|^(?:[遇如]|.*[有需]).*时$"
    r"|^(?:where|should|contrary to|except|without|among|in case|for (?!example|instance|this))\b"
    r"|^[io]n (?!addition|fact|general|particular|short|contrast|th[ie])[a-z ]+$|^(?:forecast|预估|估)$"
)
_SUPPOSITION = _any_of(
    """认为 以为 相信 [怀质]疑 猜 推测 主张$ 预[计测期言料] 估计 希望 担心 建议 呼吁 打算 假[设定使] 一旦 若(?!干)
    即使 否则 是否 可能 [也或]许 表示 (?<![来地如是话小学])说$ (?<![简又亦俗通统别全合])称$
    梦见 只有在 计[划画]$ [暂原]定 以前$ ^(?:过去|从前|曾经)$""",
    """suppose imagine argue[sd]? suggests? predicts expect(?:s|ed) hopes fears doubts? speculate[sd]? whether perhaps
    maybe possibly probably might insist(?:s|ed) told wrote in_theory until planned proposed disputed""",
)
_NEGATION_REACHING_ON = (
    r"^(?:no|none|neither|not|never|nobody|few|either|when|once)\b|(?:\bnot|不|非|没有)$"
    r"|(?:\b(?:no|not|never)\b|[没未无不]).{0,60}(?:\bthat|显示|表明|指出|发现|证明)$"
)
_ATTRIBUTION = (
    r"(?:认为|以为|相信|表示|坚称|推测|写道|指出|[怀质]疑|说法|看法|观点|(?<![小学传来演解是])说|的话|可能|[也或]许)的?$"
    r"|\b(?:according to|argued|insisted|wrote|told|opinion|belief|legend)\b"
    r"|^(?:\S+ ){1,3}(?:noted|stated|states|added)$"
)

# A clause with one of these governs those after it, so they cannot be quoted without it.
GOVERNS = re.compile(
    f"{_DENIAL}|{_HEARSAY}|{_CONDITION}|{_RESTRICTION}|{_SUPPOSITION}|{_NEGATION_REACHING_ON}"
)
# A clause with one of these takes back those before it.
RETRACTS = re.compile(
    rf"{_DENIAL}|{_ATTRIBUTION}|^(?:{_HEARSAY})|(?:{_HEARSAY})$|^(?:[但而]|(?:but )?only |but )?(?:{_CONDITION})"
    r"|^(?:或(?![称译作叫])|(?:or|except)\b)|^(?:但|but ).{0,20}(?:失败|未果|告吹|\bfailed$|\bfell through)"
    r"|^后来[换改]|卸任$|^但?是?[仅只]?限|[除以]外$"
    r"|^(?:provided|when|only|(?:but|although|though) (?:not|only))\b| only$|^estimated?$"
)
# A sentence that reports a view stays true when the view is called false.
REPORTS = re.compile(f"{_DENIAL}|{_HEARSAY}|认为|以为|相信")
# Fact checks set out a claim under a heading such as "Myth 3:", or follow it with "That is false."
MYTH_HEADING = re.compile(
    rf"\W*(?:\w{{0,7}} ?)?(?:{_DENIAL})[\w #]{{0,4}}[^\w.。!?]*|(?:do not|never|请勿|禁止|不要):"
)
DENIES_THAT = re.compile(
    r"(?!\W*(?:myth|谣言|迷思)[^\w.。!]*$)\W*(?:(?:但是?|然而|不过|其实|事实上|but|however|in fact|actually)\W{0,2})?"
    r"(?:(?:[这此该]|以上|上述|查核|结论|(?:that|this|it|verdict|rating)\b)(?:(?!不是|not ).){0,30}?)?"
    rf"(?:{_DENIAL})(?! that|言?:)[言传]?(?:\W|$)"
    r"|.{0,40}(?:(?:否认|辟谣)了?(?:[此该这。]|上述|$)|\bdenie[sd] (?:it|this|the (?:report|claim|stor)))"
)
# "Some birds fly" and "some birds do not fly" are both true.
LOOSE = re.compile(
    _any_of("有[些的人时] 一些 部分 某些 [许很]多 可能 如果", "some\\w* many often may might could if")
)
# A clause that begins so only says when, where or why.
FRAME = re.compile(r"[在当从自]|由于|因为|为了|根据|(?:in|on|at|by|for|from|during|after|before|since)\b")
# A sentence that begins so takes its subject from the one before.
LEANS = re.compile(
    r"\W*(?:[他她它牠其该此这那是有共]|位于|总部|全长|面积|人口|成立|(?:he|she|it|they|his|her|its|their|this|these|that|those)\b)"
)
# A clause that begins so names a subject of its own.
OWN_SUBJECT = re.compile(
    r"而(?![且后是非在])|其中|至于|其[子女父母妻夫兄弟]|[他她]的|[前后]者|妻子|丈夫|支流|.{2,8}次之|(?:while|whereas)\b"
    r"|(?!(?:and|it|which|who) )[a-z ]+ (?:is|was|has|had) "
    r"|(?![他她它其该这并且也亦又还因所但现目同后主]|总部)\S{2,12}?(?:(?<![不但于就还要或总别其])是|位于|成立|出生|担任)"
)
# A clause with one of these brings in someone else, of whom the next may speak.
RELATES = re.compile(
    _any_of("[子母]公司 对手 儿子 女儿 [父母]亲", r"owned_by subsidiary son daughter father mother")
)
# An event of the first kind has one date. One of the second may well have happened in other years too.
_ONCE = "成立 创[立办建] [建筑][立成于] 落成 [完竣动]工 启用 通车 开幕 [生卒]于 [逝去]世 施行 生效"
_ONCE_IN_ENGLISH = "born died founded established built opened completed published invented discovered"
HAPPENS_ONCE = re.compile(_any_of(f"{_ONCE} 发[明现售] 上映 出生 出版 独立 [日节]是", _ONCE_IN_ENGLISH))
_AGAIN = "[赢获夺]得 夺冠 冠军 举[办行] 主办 访问 当选 参加 新的 一[个座家款部次]"
RECURS = re.compile(_any_of(_AGAIN, r"w[io]ns? host\w* visit\w* elected held \w+ed_an?"))


def casts_doubt(text: str) -> bool:
    return bool(GOVERNS.search(text) or RETRACTS.search(text))
