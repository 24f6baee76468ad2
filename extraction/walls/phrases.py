"""Walls say these phrases. They are matched against folded clauses, which are Simplified and in lower case."""

import re

_THING = "(?:页面?|网页|内容|文章|帖子|主题|贴文|资源|文件|档案|链接|连结|网址|视频|影片|新闻|信息|商品)"
_SOUGHT = (
    "[您你]?(?:所|要|想|正在|当前){0,3}(?:访问|查找|寻找|找|请求|浏览|查看|查询|搜寻|指定|输入|要求|要)的"
)
_THE_THING = f"(?:{_SOUGHT}|该|此|本|这个|这篇|当前)?{_THING}"
_PAGE = "(?:page|article|post|content|url|resource|file|story|thread|topic|video|link)"
_THE_PAGE = rf"(?:(?:the|this|that) )?(?:requested )?{_PAGE}(?: (?:that )?you.{{1,35}}?| /\S*)?"
_ADULT = " ?(?:18|十八|20|二十|21) ?周?岁"
_LOG_IN = "登[录入陆]"
_WAY = "(?:验证码|密码|短信|扫码|其他方式|[账帐]号密码)"
_MUST = "(?:[您你]?(?:需要|必须|需|须)先?)?"

_CAPTCHA = (
    "(?:输入|填写).{0,10}验证码",
    "(?:向右|按住)?(?:拖动|拖曳|滑动).{0,8}(?:滑块|拼图|验证)|按住滑块|依次点击",
    "(?:图形|滑动|滑块)?验证码$|我不是机器人",
    "(?:re|h)?captcha(?: check| required| challenge| verification)?$",
    "i'?(?:m| am) not a robot",
    r"(?:complete|solve|enter) (?:the|this) (?:\w+ )?(?:re|h)?captcha",
    "(?:enter|type) the (?:characters|text|letters|code) (?:you see|shown|in the|below)",
    "press (?:&|and) hold to confirm|slide to verify|select all (?:images|squares)",
)
_AGE_CHECK = (
    f"[您你我]?(?:是否)?(?:已经?|必须|须|需)?年?满{_ADULT}(?:了?吗|以上$|$|.{{0,6}}(?:进入|浏览))",
    f"(?:若|如果?)?[您你我]?尚?未年?满{_ADULT}(?:$|.{{0,10}}(?:离开|浏览|进入))",
    f".{{0,14}}满{_ADULT}(?:方可|才能|始可)(?:浏览|进入|观看)",
    "(?:确认|验证)[您你]?(?:的年龄|是否已?年?满|已?年?满)|年龄(?:确认|验证|限制)$",
    ".{0,10}网站内容分级|.{0,12}(?:限制级|成人)(?:内容|网页|网站)$",
    "(?:are you|i am|i'm|you must be|(?:confirm|certify) (?:that )?you(?: are|'re)) (?:over |at least |under )?"
    r"(?:the age of )?(?:18|19|21|eighteen|of legal)\b(?!.* to (?!enter|view|access|visit|continue|use|see))",
    "age (?:verification|check|gate|confirmation)(?: required)?$|(?:verify|confirm) your age",
    "enter your (?:date of birth|birth ?date)",
    "this (?:web)?(?:site|page) (?:contains|may contain) (?:adult|age-restricted|mature)",
)
_VERIFICATION = (
    "(?:当前|[您你]的)?(?:网络|访问)?环境(?:存在)?异常|(?:访问|请求|流量)异常$",
    "(?:[您你]的)?(?:访问|请求|操作)(?:过于|太)频繁|(?:我们的?)?(?:系统)?[检侦]测到.{0,20}异常",
    "(?:需要)?(?:完成|进行|通过).{0,6}验证(?:$|后|以|即可|才)|去验证$",
    ".{0,4}(?:安全|人机|访问)验证(?:中心?)?$|安全检[查测]中$",
    "正在(?:验证|检查|确认)[您你]|.{0,30}需要先?检查[您你]的?连[接线]",
    "(?:验证|确认|证明)[您你](?:是否)?(?:是|为|不是)(?:真人|人类|机器人)",
    "just a moment$|attention required$|pardon our interruption|access denied$",
    "checking (?:your browser|if the site connection)|performing security verification",
    "(?:verify(?:ing)?|confirm|prove|(?:we )?(?:just )?need to make sure) (?:that )?you(?: are|'re) "
    "(?:a )?(?:human|not a (?:ro)?bot)",
    "are you a (?:robot|human)|verification required|complete the security check",
    "(?:security|human|bot|robot|browser) (?:check|verification)(?: required)?$",
    "(?:our systems have|we(?: have|'ve)?) detected (?:unusual|suspicious)",
    r"enable javascript and cookies to continue|\S+ needs to review the security",
    "you have been blocked|access to this page has been denied|(?:403 )?forbidden$",
    "you (?:do not|don't) have permission to access|request (?:rejected|blocked|unsuccessful)$",
    "the requested url was rejected|your support id is|(?:\\w+ )?security checkpoint$",
    "making sure you(?: are|'re) not a (?:ro)?bot|(?:we(?: are|'re) )?verifying your browser",
    "(?:网站|web ?应用)防火墙$|(?:[您你]的|当前|本次|该)(?:访问|请求).{0,12}(?:拦截|阻断|不合法|非法|安全威胁)",
    "已?被(?:网站)?管理员(?:设置)?拦截|(?:访问|存取)被拒绝?$|拒绝(?:访问|存取)$|禁止访问$",
)
_LOGIN_REQUIRED = (
    f"{_MUST}(?:会员)?{_LOG_IN}(?:会员|[账帐][号户])?(?:之?后|以|才)?[才方即]?[能可]?以?"
    "(?:继续|查看|阅读|浏览|访问|观看|检视|可见)",
    f"[您你]?(?:还没有?|尚未|还未|未){_LOG_IN}",
    f"{_MUST}(?:用户|会员|[账帐]号)?{_LOG_IN}(?:会员|或(?:加入|注册|成为).{{0,3}})?$",
    f"{_WAY}{_LOG_IN}$|(?:注册|{_LOG_IN})即(?:代表|表示|视为).{{0,6}}同意",
    ".{0,4}要求阅读权限|[您你](?:所在的用户组.{0,12})?(?:无权|没有权限)(?:访问|浏览|查看|阅读|进行)",
    f"{_THE_THING}(?:需要?|仅限|只限|仅对)(?:{_LOG_IN}|会员|注册)",
    "(?:you (?:must|need to|have to) )?(?:log ?in|sign ?in|be (?:logged|signed) in)"
    "(?: or (?:sign up|register|create an account))?"
    "(?: to (?:continue|view|see|read|keep reading|access|your account)| required| first|$)",
    r"(?:log|sign) ?in to \w+$",
    "you(?: are|'re) not (?:logged|signed) in|authentication required$",
    f"{_THE_PAGE} is (?:only (?:available|visible) to|for) (?:members|subscribers|registered|logged)",
)
_NOT_FOUND = (
    f"(?:404 ?)?{_THE_THING}(?:可能|已经?|并|暂时|似乎){{0,2}}"
    "(?:不存在|未找到|没有?找到|找不到|无法找到|不见了|走丢|丢失|被?(?:发布者|作者)?[删移]除|因违规"
    "|(?:[过失][期效]|下架)$)",
    f"(?:404 ?)?(?:我们)?(?:找不到|未找到|没有?找到|无法找到|查无){_THE_THING}$",
    "(?:http |error |错误 ?)?404(?: error| ?错误)?$",
    f"(?:(?:error )?404 (?:error )?)?(?:{_PAGE} (?:or directory )?)?not found$",
    f"{_THE_PAGE} (?:(?:was|is) not found|(?:could ?n[o']t|can ?not|can't) be found|does ?n[o']t exist)",
    f"{_THE_PAGE} (?:no longer exists|(?:is no longer|is not|isn't) available)",
    f"{_THE_PAGE} (?:has|may have|might have) been (?:re)?(?:moved|deleted)$",
    f"we (?:could ?n[o']t|can ?not|can't) (?:seem to )?find (?:(?:the|that|this) {_PAGE}|what you)",
    "nothing was found at this location",
)
_BY_CODE = {
    "captcha": _CAPTCHA,
    "age_check": _AGE_CHECK,
    "verification": _VERIFICATION,
    "login_required": _LOGIN_REQUIRED,
    "not_found": _NOT_FOUND,
}
_LEAD_IN = (
    "(?:(?:很|非常)?抱歉|对不起|或[者是]?|请问?[您你]?先?"
    "|sorry |but |please |oops |(?:it )?(?:looks|seems) like )*"
)
_GROUPS = "|".join(f"(?P<{code}>{'|'.join(phrases)})" for code, phrases in _BY_CODE.items())

# The group that matches is named for the failure.
WALL = re.compile(f"{_LEAD_IN}(?:{_GROUPS})")
# Menus and forms on any page have these.
LABEL = re.compile(f"(?:用户|会员|[账帐]号|{_WAY})?{_LOG_IN}|验证码|captcha|log ?in|sign ?in|404|forbidden")
# A challenge that explains itself at length, under a title that no article has.
CHALLENGE_PAGE = re.compile("making sure you're not a bot")
# The title under which forums and content systems show any refusal.
MESSAGE_PAGE = re.compile("(?:系统|错误|信息)提示|提示信息|提示讯息")
# Heads the other stories that an error page offers instead.
FEED = re.compile(
    r"^(?:.{0,4}(?:推[荐薦]|[热熱][门門点點]|喜[欢歡]).{0,4}"
    r"|(?:popular|recent|latest|recommended|trending)\b.{0,15})$",
    re.I | re.M,
)
# The title of an article about a wall.
EXPLAINS = re.compile(r"怎[么样]|如何|什么|原因|解决|方法|\b(?:how|what|why|fix\w*|means?|guide)\b")
# What walls say around their message, which counts for neither side.
FILLER = re.compile(
    "抱歉|对不起|糟糕|哎呀|首页|返回|上一页|离开|进入$|跳转|重试|稍[后候]|刷新|重新整理|换一张"
    "|^(?:暂时)?(?:无法|无权|没有权限)(?:浏览|查看|访问|阅读)"
    "|为了.{0,12}(?:安全|访问)|版权所有|©|^.{0,4}(?:注册|密码|[账帐]号|用户名).{0,2}$"
    "|^(?:继续访问|我同意|确[定认]|提交|是|否|yes|no|enter|exit|leave|continue|submit|home|email)$"
    r"|\b(?:sorry|oops|home ?page|go (?:back|home)|back to|try again|ray id|few seconds|security by)\b"
    "|(?:网址|地址|链接|连结).{0,6}(?:错误|有误|正确)|扫一扫|扫码|^打开.{0,6}app$|获取.{0,2}验证码|自动登录$"
    r"|^reference #|^//errors\.|^https?$|^loading$|your administrator|^nginx|incident id"
    "|^.{0,12}(?:password|username|sign up|cookies)$|rights reserved|^create an account$"
)
SCRIPTS_NEEDED = re.compile(
    "(?:enable|turn on|requires?|need|without|启用|开启|打开|支[持援]).{0,12}javascript"
    "|javascript (?:is |must be )?(?:required|disabled|enabled|not )"
    "|^(?:页面|数据|资料)?(?:正在|努力)?(?:加载|载入|读取)中?$|^loading$|^please wait$"
)
