"""Pages that answer 200 but stand in for the real one.

A page is a wall when turning the reader away is most of what it says. Phrases count only at the start of a
clause, as they are said to the reader, so that writing about them is not mistaken for them.
"""

import re
from collections import Counter

from selectolax.lexbor import LexborHTMLParser

from extraction.metadata.strings import weight
from retrieval.chinese import fold

# In bytes of UTF-8. No wall says more than the first; the others are what one may say besides its message.
_MAX_WALL = 3000
_ASIDES_UNDER_A_WALLS_TITLE = 500
_ASIDES_WITH_ONLY_ITS_TITLE = 120

_PAGE_ZH = "(?:页面?|网页|内容|文章|帖子|主题|贴文|资源|文件|档案|链接|连结|网址|视频|影片|新闻|信息|商品)"
_PAGE_EN = "(?:page|article|post|content|url|resource|file|story|thread|topic|video|link)"
_YOUR_PAGE_ZH = f"(?:[您你]?(?:所|要|想|正在|当前){{0,3}}(?:访问|查找|寻找|找|请求|浏览|查看|查询|搜寻|指定|输入|要求)的|该|此|本|这个|这篇|当前)?{_PAGE_ZH}"
_YOUR_PAGE_EN = rf"(?:(?:the|this|that) )?(?:requested )?{_PAGE_EN}(?: (?:that )?you.{{1,35}}?| /\S*)?"
_SIGN_IN = "(?:log ?in|sign ?in)"
_AGE_ZH = "(?:18|十八|20|二十|21) ?周?岁"

# Matched against folded text, which is Simplified and in lower case.
_PHRASES = {
    "captcha": (
        "(?:输入|填写).{0,10}验证码|(?:向右|按住)?(?:拖动|拖曳|滑动).{0,8}(?:滑块|拼图|验证)|按住滑块|依次点击|我不是机器人"
        "|(?:图形|滑动|滑块)?验证码$|(?:re|h)?captcha(?: check| required| challenge| verification)?$|i'?(?:m| am) not a robot"
        r"|(?:complete|solve|enter) (?:the|this) (?:\w+ )?(?:re|h)?captcha|(?:enter|type) the (?:characters|text|letters)"
        " (?:you see|shown|in the|below)|press (?:&|and) hold to confirm|slide to verify|select all (?:images|squares)"
    ),
    "age_check": (
        f"(?:[您你]|我)?(?:是否)?(?:已经?|必须|须|需)?年?满 ?{_AGE_ZH}(?:了?吗|以上|$|.{{0,6}}(?:进入|浏览))"
        f"|(?:若|如果?)?[您你我]?尚?未满 ?{_AGE_ZH}(?:$|.{{0,10}}(?:离开|浏览|进入))|.{{0,14}}满{_AGE_ZH}(?:方可|才能|始可)(?:浏览|进入|观看)"
        f"|(?:确认|验证)[您你]?(?:的年龄|已?年?满)|年龄(?:确认|验证|限制)$|.{{0,10}}网站内容分级|.{{0,12}}(?:限制级|成人)(?:内容|网页|网站)$"
        r"|(?:are you|i am|i'm|you must be|(?:confirm|certify) (?:that )?you(?: are|'re)) (?:over |at least |under )?"
        r"(?:the age of )?(?:18|19|21|eighteen|of legal)(?:\+|\b)(?!.* to (?!enter|view|access|visit|continue|use|see))"
        "|age (?:verification|check|gate|confirmation)(?: required)?$|(?:verify|confirm) your age"
        "|enter your (?:date of birth|birth ?date)|this (?:web)?(?:site|page) (?:contains|may contain) (?:adult|age-restricted|mature)"
    ),
    "verification": (
        "(?:当前|[您你]的)?(?:网络|访问)?环境(?:存在)?异常|(?:访问|请求|流量)异常$|(?:[您你]的)?(?:访问|请求|操作)(?:过于|太)频繁"
        "|(?:需要)?(?:完成|进行|通过).{0,6}验证(?:$|后|以|即可|才)|.{0,4}(?:安全|人机|访问)(?:验证|检查|检测)(?:中心?)?$|去验证$"
        "|(?:我们的?)?(?:系统)?[检侦]测到.{0,20}异常|正在(?:验证|检查|确认)[您你]|(?:验证|确认|证明)[您你](?:是否)?(?:是|为|不是)(?:真人|人类|机器人)"
        "|.{0,30}需要先?检查[您你]的?连[接线]|just a moment$|attention required|checking (?:your browser|if the site connection)"
        "|(?:verify(?:ing)?|confirm|prove|(?:we )?(?:just )?need to make sure) (?:that )?you(?: are|'re) (?:a )?(?:human|not a (?:ro)?bot)"
        "|are you a (?:robot|human)|(?:security|human|bot|robot|browser) (?:check|verification)(?: required)?$|verification required"
        "|(?:our systems have|we(?: have|'ve)?) detected (?:unusual|suspicious)|enable javascript and cookies to continue"
        r"|\S+ needs to review the security|pardon our interruption|complete the security check|access denied$"
        "|performing security verification|you have been blocked|access to this page has been denied"
    ),
    "login_required": (
        "(?:[您你]?(?:需要|必须|需|须)先?)?(?:会员)?登[录入陆](?:会员|[账帐][号户])?(?:之?后|以|才)(?:才|方|即)?[能可]?以?"
        "(?:继续|查看|阅读|浏览|访问|观看|检视)|[您你]?(?:还没有?|尚未|还未|未)登[录入陆]|(?:[您你]?(?:需要|必须)先?)?(?:用户|会员|[账帐]号)?登[录入陆](?:会员)?$"
        f"|{_YOUR_PAGE_ZH}(?:需要?|仅限|只限|仅对)(?:登[录入]|会员|注册)"
        f"|(?:you (?:must|need to|have to) )?(?:{_SIGN_IN}|be (?:logged|signed) in)(?: or (?:sign up|register|create an account))?"
        f"(?: to (?:continue|view|see|read|access|your account)| required| first|$)|you(?: are|'re) not (?:logged|signed) in"
        f"|authentication required$|{_YOUR_PAGE_EN} is (?:only (?:available|visible) to|for) (?:members|registered|logged)"
    ),
    "not_found": (
        f"(?:404 ?)?{_YOUR_PAGE_ZH}(?:可能|已经?|并|暂时|似乎){{0,2}}(?:不存在|未找到|没有?找到|找不到|无法找到|不见了|走丢|丢失"
        f"|被?(?:发布者|作者)?[删移]除|因违规)|(?:404 ?)?(?:我们)?(?:找不到|未找到|没有?找到|无法找到|查无){_YOUR_PAGE_ZH}$"
        f"|(?:http |error |错误 ?)?404(?: error| ?错误)?$|(?:(?:error )?404 (?:error )?)?(?:{_PAGE_EN} )?not found$"
        f"|{_YOUR_PAGE_EN} (?:(?:was|is) not found|(?:could ?n[o']t|can ?n[o']t|can't) be found|does ?n[o']t exist|no longer exists"
        "|(?:is no longer|is not|isn't) available|(?:has|may have|might have) been (?:re)?(?:moved|deleted)$)"
        f"|we (?:could ?n[o']t|can ?not|can't) (?:seem to )?find (?:(?:the|that|this) {_PAGE_EN}|what you)"
        "|nothing was found at this location"
    ),
}
_LEAD_IN = (
    "(?:(?:很|非常)?抱歉|对不起|请问?[您你]?先?|sorry |but |please |oops |(?:it )?(?:looks|seems) like )*"
)
_WALL = re.compile(
    _LEAD_IN + "(?:" + "|".join(f"(?P<{code}>{said})" for code, said in _PHRASES.items()) + ")"
)
# What walls say around their message, which counts for neither side.
_FILLER = re.compile(
    "抱歉|对不起|首页|返回|上一页|离开|进入$|跳转|重试|稍[后候]|刷新|重新整理|注册|密码|[账帐]号|用户名|换一张|为了.{0,12}(?:安全|访问)|版权所有|©"
    r"|^(?:继续访问|我同意|确[定认]|提交|是|否)$|\b(?:sorry|oops|home ?page|go (?:back|home)|back to|try|password|username|sign up"
    r"|ray id|cookies|few seconds|security by|rights reserved)\b|^(?:yes|no|enter|exit|leave|continue|submit|home|email)$"
)
_SCRIPTS_NEEDED = re.compile(
    "(?:enable|turn on|requires?|need|without|启用|开启|打开|支[持援]).{0,12}javascript|javascript (?:is |must be )?"
    "(?:required|disabled|enabled|not )|^(?:页面|数据|资料)?(?:正在|努力)?(?:加载|载入|读取)中?$|^loading$|^please wait$"
)
_CLAUSE_END = re.compile(r"[\n,。!?;:|、]|\.+(?!\w)|\s[-–—·]\s|(?<![ -~])[ _-](?![ -~])")
_MOUNT_POINTS = "#root, #app, #__next, #__nuxt, app-root"
_UNSEEN = ["script", "style", "template", "svg", "nav", "footer", "select"]


def wall_in(title: str | None, text: str) -> str | None:
    """The failure's code, if the page is a wall."""
    if len(text) > _MAX_WALL or weight(text) > _MAX_WALL:
        return None
    heading = _clauses(title or "")
    titled = _titled(heading)
    said: Counter[str] = Counter()
    asides = 0
    for clause in _clauses(text):
        if titled and clause in heading:
            continue
        if code := _code(clause):
            said[code] += weight(clause)
        elif not _FILLER.search(clause):
            asides += weight(clause)
    if titled and asides <= (_ASIDES_UNDER_A_WALLS_TITLE if said else _ASIDES_WITH_ONLY_ITS_TITLE):
        return "captcha" if titled == "verification" and "captcha" in said else titled
    return said.most_common(1)[0][0] if said.total() > asides else None


def is_script_shell(source: str, text: str) -> bool:
    """Whether the page's content is still to be written by its scripts."""
    if len(text) > 400:
        return False
    tree = LexborHTMLParser(source)
    if not tree.css_first("script:not([type*=json])"):
        return False
    clauses = _clauses(text)
    pleas = sum(weight(clause) for clause in clauses if _SCRIPTS_NEEDED.search(clause))
    rest = sum(weight(clause) for clause in clauses if not _FILLER.search(clause))
    if 2 * pleas >= rest and (pleas or not clauses):
        return True
    has_a_sentence = re.search(r"[。！，]|\w \w+[.!](?!\w)", text) and "©" not in text
    return not has_a_sentence and any(not node.text(strip=True) for node in tree.css(_MOUNT_POINTS))


def all_text(source: str) -> str:
    """For a page with no main content, since a wall's message may look like boilerplate."""
    tree = LexborHTMLParser(source)
    tree.strip_tags(_UNSEEN)
    return tree.body.text(separator="\n", strip=True, skip_empty=True) if tree.body else ""


def _titled(heading: list[str]) -> str | None:
    """A wall's title is its message and perhaps the site's name. An article's goes on to explain."""
    codes = [code for clause in heading if (code := _code(clause))]
    others = [clause for clause in heading if not _code(clause) and not _FILLER.search(clause)]
    return codes[0] if codes and sum(map(weight, others)) <= 24 else None


def _code(clause: str) -> str | None:
    match = _WALL.match(clause) if len(clause) < 200 else None
    return match.lastgroup if match else None


def _clauses(text: str) -> list[str]:
    parts = _CLAUSE_END.split(fold(text).replace("’", "'"))
    return [clause for part in parts if (clause := " ".join(part.strip(" \t\"'()[]「」【】“”*~-").split()))]
