"""This module finds the day of publication. Search filters on it, so a wrong date is worse than none."""

import re
from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime, timedelta, timezone
from urllib.parse import urlsplit

from selectolax.lexbor import LexborHTMLParser, LexborNode

from extraction.metadata.declarations import Declarations
from extraction.metadata.printed import PUBLISHED, PrintedDates
from extraction.metadata.strings import tidy, weight
from extraction.metadata.vicinity import Vicinity
from extraction.nodes import ancestors
from retrieval.dates import DateMention, date_in_path, mentions, parse_date

_PUBLISHED_META = (
    *("article:published_time", "og:article:published_time", "og:published_time", "og:release_date"),
    *(
        "datepublished",
        "pubdate",
        "publishdate",
        "publish_date",
        "publish-date",
        "published-date",
        "publishtime",
        "published_time",
    ),
    *(
        "firstpublishedtime",
        "publication_date",
        "citation_publication_date",
        "citation_date",
        "dcterms.issued",
    ),
    *("dc.date.issued", "parsely-pub-date", "sailthru.date", "article.published", "bytedance:published_time"),
)
_ANOTHER_DAY = re.compile(
    r"更新|修[改訂订]|[編编][輯辑][於于]|今[天日]|[現现]在|[當当]前|截止|活[動动]|[報报]名|期[限間间]"
    r"|[註注][冊册]|加入|登[錄录入]|生效|施行|成文|下[架版]|[檢检][視视]|上映|上市|©"
    r"|\b(?:updated?|modified|edited|reviewed|revised|today|current|joined|since|deadline|expires?|effective"
    r"|until|as of|starts?|ends?|when|event|deliver\w*|received|accepted|copyright)\b",
    re.I,
)
_RANGE = re.compile(r"日? ?(?:\(.{1,3}\))? ?(?:[~至起]|to\b|[-–] ?\d{3})|\W*(?:更新|截止)(?![:日时時])")
_CLOCK = re.compile(r"[农農][历曆]|天[气氣]")
_WECHAT_TIME = re.compile(r"""var (?:ct|create_time) ?= ?["']([12]\d{9})["']""")
_BEIJING = timezone(timedelta(hours=8))


def published_on(
    tree: LexborHTMLParser, declared: Declarations, vicinity: Vicinity, printed: PrintedDates
) -> date | None:
    return next(filter(None, _by_trust(tree, declared, vicinity, printed)), None)


def labelled_date(lines: Iterable[str]) -> date | None:
    """Return the first date that the text itself calls the date of publication."""
    return PUBLISHED.first_date(lines)


def _by_trust(
    tree: LexborHTMLParser, declared: Declarations, vicinity: Vicinity, printed: PrintedDates
) -> Iterator[date | None]:
    yield from map(parse_date, declared.stated("datePublished"))
    yield from map(parse_date, declared.meta(*_PUBLISHED_META))
    if declared.host == "mp.weixin.qq.com":
        yield _in_wechat_script(tree)
    lines = _with_their_labels(vicinity.below())
    yield labelled_date(lines + vicinity.above)
    yield _marked_up(tree, vicinity.heading)
    yield _dateline(lines) or _dateline_above(vicinity.above)
    yield printed.only(PUBLISHED)
    yield from map(parse_date, declared.stated("dateCreated"))
    yield date_in_path(urlsplit(declared.url).path)


def _in_wechat_script(tree: LexborHTMLParser) -> date | None:
    """WeChat's articles show no date until a script writes it in."""
    found = next(filter(None, (_WECHAT_TIME.search(script.text()) for script in tree.tags("script"))), None)
    return datetime.fromtimestamp(int(found[1]), _BEIJING).date() if found else None


def _with_their_labels(lines: Iterable[str]) -> list[str]:
    """Join each label that has a cell or a line to itself to the line after it."""
    joined: list[str] = []
    for line in lines:
        last = joined[-1] if joined else ""
        if (
            len(last) < 20
            and not re.search(r"\d", last)
            and (PUBLISHED.ending.search(last) or _ANOTHER_DAY.search(last))
        ):
            joined[-1] += f" {line}"
        else:
            joined.append(line)
    return joined


def _dateline(lines: Iterable[str]) -> date | None:
    """Find a date that stands among names and counts, not in a sentence. Three or more are a list."""
    found = [mention for line in lines for mention in mentions(line) if _stands_alone(mention)]
    return found[0].day if found and len({mention.day for mention in found}) < 3 else None


def _dateline_above(lines: list[str]) -> date | None:
    """Above the headline a date may be a clock, which shows today or names the day of the week."""
    day = _dateline(line for line in lines if not re.search("星期|day", line))
    return day if day and (datetime.now(UTC).date() - day).days > 1 else None


def _stands_alone(mention: DateMention) -> bool:
    before, after = mention.before, mention.after
    if _ANOTHER_DAY.search(before[-24:]) or _RANGE.match(after) or _CLOCK.search(after[:20]):
        return False
    in_sentence = re.search(
        r"(?:[於于自在至到從从~]|\b(?:to|from|in|of|for|before|after))\s*$", before
    ) or re.match(
        r"日?(?:,\s*[^\W\da-zA-Z]|(?![星週周上下早晚来來作])[^\W\d日a-zA-Z]{3})|,? (?!at |by |in |am|pm)[a-z]{2}",
        after,
    )
    return not in_sentence and weight(before) < 120


def _marked_up(tree: LexborHTMLParser, heading: LexborNode | None) -> date | None:
    """Read the date from microdata, leaving out that of comments and reviews."""
    nodes = tree.css("[itemprop~=datePublished], time[pubdate], time.published")[:20]
    own = [node for node in nodes if not _is_in_another_item(node, heading)]
    values = (node.attrs.get("content") or node.attrs.get("datetime") or node.text() for node in own)
    days = {parse_date(tidy(value)) for value in values} - {None}
    return days.pop() if len(days) == 1 else None


def _is_in_another_item(node: LexborNode, heading: LexborNode | None) -> bool:
    scope = next(
        (above for above in ancestors(node) if "itemscope" in above.attrs or above.tag == "aside"), None
    )
    if scope is None:
        return False
    if heading is None:
        return scope.tag == "aside" or bool(re.search("Review|Comment|Answer", scope.attrs.sget("itemtype")))
    return scope.mem_id not in {above.mem_id for above in ancestors(heading)}
