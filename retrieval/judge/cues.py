"""Words that change what the words around them assert. The patterns are for folded text."""

import re


def _any_of(chinese: str, english: str) -> str:
    """Patterns set apart by white space; an underscore is a space within one."""
    return rf"{'|'.join(chinese.split())}|\b(?:{'|'.join(english.split())})\b".replace("_", " ")


_DENIAL = _any_of(
    r"""(?<![歌民童])谣 否认 驳斥 不实 不属实 (?:非|不是)(?:事实|真的) 并非如此 假消息 假新闻 误传 误称 谎称 迷思
    是假的 是错 不正确 (?:未[经获被]?|无法)证实 [没无]有?证据 纯属 (?:被|遭到?)推翻 ^\W*错误\W*$""",
    r"""false(?:ly)? untrue wrong(?:ly)? incorrect(?:ly)? mistaken(?:ly)? myths? hoax rumou?r\w* den(?:y|ies|ied|ying)
    debunk\w* refut\w* dispro(?:ve[sdn]?) unconfirmed unproven misconception not_(?:true|the_case)
    no_(?:evidence|proof) retracted discredited baseless unfounded unverified""",
)
_HEARSAY = _any_of(
    "据[传说称报闻悉] 传[说闻言出] [相网外盛]传 [声宣]称 指控 疑似 消息[指称人] 透露 爆料",
    r"alleg\w* reportedly supposedly purport\w* said says? claim(?:s|ed|ing)? believes?",
)
_CONDITION = _any_of("如果 假如 假若 倘若 除非 前提是 只要", "if unless provided_that assuming as_long_as")
_SUPPOSITION = _any_of(
    """认为 以为 相信 怀疑 质疑 猜 推测 主张$ 预[计测期言料] 估计 希望 担心 建议 呼吁 打算 假[设定使] 一旦 (?<!主)要是
    若(?!干) 即使 否则 是否 可能 [也或]许 恐怕 表示 (?<![来地如是话小学])说(?:["“「]|$) (?<![简又亦俗通统别全合])称$
    梦见 只有在 计[划画]$ 要么""",
    """suppose imagine believed thinks? thought argue[sd]? suggests? predicts expects hopes fears doubts? speculate[sd]?
    whether perhaps maybe possibly probably might insist(?:s|ed) told wrote according_to_(?:legend|some) in_theory""",
)
_SAYING = (
    "believe[sd]?|thinks?|thought|argue[sd]?|claim(?:s|ed)?|insist(?:s|ed)?|assert(?:s|ed)?|maintain(?:s|ed)|says?"
    "|contend(?:s|ed)?|assumed|imagined|suspect(?:s|ed)|fear(?:s|ed)|hope[sd]|suggest(?:s|ed)|speculate[sd]?|writes|wrote"
    "|told|tells|warn(?:s|ed)|declared|tweeted|joked|testified|predict(?:s|ed)|reckon(?:s|ed)|taught|feels|felt"
)
# A clause that says whose view the words before it are, or how little they are known.
_ATTRIBUTION = (
    rf"^(?:(?:but|and|as|or|so) ){{0,2}}(?:[\w.'’-]+ ){{1,5}}(?:{_SAYING})"
    r"(?:$| (?:in|on|at|last|earlier|yesterday|then|us|me|him|her|them|reporters)\b)"
    rf"|^(?:{_SAYING}|(?:he|she|they) (?:{_SAYING}|added|stated|explained|reported))\b|^(?:he|she|they) \w+$"
    r"|\baccording to\b|^(?:or so|(?:or )?at least (?:that|in theory)|in theory|apparently|it (?:seem|appear)(?:s|ed)$)"
    r"|^(?:in|by) .{1,30}\b(?:opinion|view|account|telling)$|\b(?:story|legend|saying|theory) (?:goes|went|has it)"
    r"|^(?:an?|(?:which|that|this) (?:is|was) an?) (?:[\w-]+ ){0,3}(?:claim|belief|notion|superstition|legend|lie)\b"
    r"|^(?:[\w.'’-]+ ){1,4}(?<!was )(?<!were )(?<!been )(?<!is )(?<!are )(?:noted|stated|added|explained|reported)$"
    r"|\b(?:post|article|paper|website|blog|author|video|message) (?:states|reads|notes|adds|reports)$"
    r"|^per (?:an?|the) "
    r"|^(?:which|that|this) (?:is|was) (?:\w+ )?(?:nonsense|doubtful|questionable|debatable|speculation)"
    r"|^(?:but|(?:al)?though) (?:this|that|it) .{0,12}(?:\bnever|\bnot|n['’]t|yet to)"
    r" (?:been |be )?(?:prove|confirm|verif)"
    r"|\b(?:doubt(?:s|ed|ful)?|disputed?|disagreed?)$"
    r"|(?:认为|以为|相信|声称|表示|主张|坚称|猜测|推测|写道|说道|指出|提到|[怀质]疑|(?<![小学传来演解地如以者话])(?<!就是)说)的?$"
    r"|^(?:[但而]|不过|至少)?(?:[这此那]|以上|上述|[只仅]是).{0,24}(?:说法|看法|观点|想法|假说|臆测|迷信|误解|一面之词)"
    r"|^(?:根?据|按照?|依照?).{1,20}(?:说法|所[说言述称])$|^在.{1,12}看来$|(?:有待|尚待|仍待)(?:证实|查证|验证)|存疑$|[尚并]无定论"
)
_NEGATION_REACHING_ON = (
    r"^(?:no|none|neither|not|never|nobody|few|either|when|once)\b|(?:\bnot|不|非|没有)$"
    r"|(?:\b(?:no|not|never)\b|n['’]t\b|[没未无不]).{0,60}(?:\bthat|显示|表明|指出|发现|证明)$"
)

# A clause with one of these governs those after it, so they cannot be quoted without it.
GOVERNS = re.compile(f"{_DENIAL}|{_HEARSAY}|{_CONDITION}|{_SUPPOSITION}|{_NEGATION_REACHING_ON}")
# And these reach back over the clauses before them.
RETRACTS = re.compile(
    rf"{_DENIAL}|{_ATTRIBUTION}|^(?:{_HEARSAY})|(?:{_HEARSAY}|的话|可能|[也或]许|perhaps|maybe)$|\bsaid\b"
    rf"|^(?:[但而]|(?:but )?only |but )?(?:{_CONDITION})|^(?:或(?![称译作叫])|(?:or|except)\b)"
    r"|^(?:但|but ).{0,20}(?:失败|未果|告吹|未能成|\bfailed$|\bfell through)"
)
REPORTS = re.compile(f"{_DENIAL}|{_HEARSAY}|" + _any_of("认为 以为 相信", "believed thinks? thought"))
# In brackets, even a mild word qualifies its clause.
QUALIFIES = re.compile(
    f"{GOVERNS.pattern}|{_ATTRIBUTION}|"
    + _any_of(
        "计[划画] 暂定 存疑 待定 不[含包]", "planned proposed expected projected disputed former excluding"
    )
)
# "Some birds fly" and "some birds do not fly" are both true.
LOOSE = re.compile(
    _any_of(
        "有些 有的 有人 有时 一些 部分 某些 许多 很多 可能 [也或]许 如果 若 是否",
        "some sometimes many several often may might could if whether",
    )
)
# A clause that only says when, where or why.
FRAME = re.compile(
    r"^(?:[在当从自]|由于|因为|为了|根据|随著|(?:in|on|at|by|for|from|during|after|before|since|according)\b)"
    r"|(?:期间|时期|时候|[时后前起])$"
)
QUESTION = re.compile(r"[?吗][^\w?]*$")
PRONOUN = re.compile(
    r"^\W*(?:[他她它牠其该此这那]|(?:he|she|it|they|his|her|its|their|this|these|that|those)\b)"
)
# A clause that begins so has no subject, and takes the one before it.
PREDICATE = re.compile(
    r"^\W*(?:[并且也亦又还则]|and )?(?:[是为有共约占达高长宽重于在曾称]|位于|全长|面积|人口|总部|拥有|成立|现[为任有]"
    r"|享年|[简别俗]称|(?:is|are|was|were|has|have|had|which|who|with)\b)"
)
NEW_SUBJECT = re.compile(r"^\W*(?:而(?![且后是非在])|其中|至于|其[子女父母妻夫兄弟]|(?:while|whereas)\b)")
# Where the subject of "X is a ..." ends.
COPULA = re.compile(r"(?<![不但于就还要或总别其])是|位于| (?:is|was) (?:an?|the) ")
