import pytest
from aiohttp import web

from extraction.document import RENDERED_HTML
from extraction.walls import wall_in
from tests.extraction.documents import CHINESE, ENGLISH, document, page, refusal
from tests.support.data import SHARED, needs_shared, rows

CHROME = '<nav><a href="/">首頁</a> <a href="/n">新聞</a></nav>{}<footer>© 海報</footer><script>a()</script>'
LOGIN_BOX = (
    '<form><p>請登入後查看留言</p><input name="user"><input type="password"><button>登入</button></form>'
)

WALLS = [
    ("verification", "", "<h2>环境异常</h2><p>当前环境异常，完成验证后即可继续访问。</p><a>去验证</a>"),
    ("verification", "安全驗證", "<p>系統偵測到異常流量，請完成驗證以繼續。</p>"),
    ("verification", "Just a moment...", "<noscript>Enable JavaScript and cookies to continue</noscript>"),
    ("verification", "shop.example", "<p>Verifying you are human. This may take a few seconds.</p>"),
    (
        "verification",
        "Access Denied",
        '<h1>Access Denied</h1>You don\'t have permission to access "http://shop.example/a" on this server.'
        "<p>Reference #18.2d351ab8.1557333295.a4e16ab<p>https://errors.cdn.example/18.2d351ab8.1557333295",
    ),
    ("verification", "Request Rejected", "The requested URL was rejected.<br>Your support ID is: 123456789"),
    ("verification", "Making sure you're not a bot!", f"<p>Why am I seeing this?</p><p>{ENGLISH}</p>"),
    ("verification", "Host Security Checkpoint", "<p>We're verifying your browser</p>"),
    ("verification", "网站防火墙", "<p>您的请求带有不合法参数，已被网站管理员设置拦截！</p>"),
    ("verification", "403 Forbidden", "<h1>403 Forbidden</h1><center>nginx</center>"),
    (
        "login_required",
        "问答 - 有问必答",
        "<p>打开App扫一扫<p>验证码登录<p>密码登录<p>其他方式登录<p>未注册手机验证后自动登录，注册即代表同意《问答协议》《隐私保护指引》",
    ),
    ("login_required", "提示信息 - 海报论坛", "<p>抱歉，本帖要求阅读权限高于 10 才能浏览</p>"),
    (
        "not_found",
        "提示信息 - 海报论坛",
        "<p>海港 渡轮 渔业 天气 旅游 美食</p>" * 4 + "<p>抱歉，指定的主题不存在</p>",
    ),
    (
        "not_found",
        "海報",
        "<h2>您要找的頁面不存在</h2><p>可能是網址輸入錯誤，或該頁面已被移除。請回首頁。</p>",
    ),
    ("not_found", "", "<h2>链接已过期</h2>"),
    ("captcha", "", '<p>请输入下图中的验证码</p><img src="c.png"><input><button>提交</button>'),
    ("captcha", "安全驗證", "<p>請拖動滑塊完成拼圖</p>"),
    (
        "captcha",
        "Shop",
        "<h4>Enter the characters you see below</h4><p>Type the characters you see here:</p>",
    ),
    ("captcha", "", '<p>Please complete the CAPTCHA to continue.</p><div class="g-recaptcha"></div>'),
    ("captcha", "", '<form><div class="g-recaptcha" data-sitekey="k"></div></form>'),
    ("login_required", "", "请登录后查看"),
    ("login_required", "渡輪時刻表 - 海報論壇", "<p>抱歉，您尚未登入，無法瀏覽此版塊。</p>"),
    (
        "login_required",
        "會員登入 | 海報",
        "<form>帳號<input>密碼<input type=password><a>忘記密碼？</a></form>",
    ),
    ("login_required", "Harbour", "<p>You must be logged in to view this page.</p>"),
    ("login_required", "Sign in - Harbour", "<form><label>Email</label><label>Password</label></form>"),
    (
        "age_check",
        "海報看板",
        "<p>本網站已依網站內容分級規定處理</p><p>警告︰您即將進入之看板內容需滿十八歲方可瀏覽。</p>"
        "<p>若您尚未年滿十八歲，請點選離開。若您已滿十八歲，亦不可將本區之內容派發、傳閱、出售、出租、交給或借予"
        "年齡未滿18歲的人士瀏覽，或將本網站內容向該人士出示、播放或放映。</p><button>我同意，我已年滿十八歲</button>",
    ),
    ("age_check", "", "<p>您是否已满18周岁？</p><button>是</button><button>否</button>"),
    ("age_check", "Brewery", "<h1>Are you over 21?</h1><p>You must be of legal drinking age to enter.</p>"),
    ("not_found", "404", "<p>很抱歉，您访问的页面不存在或已被删除。</p><p>5秒后返回首页</p>"),
    ("not_found", "海報", "<h1>找不到網頁</h1><p>您要找的頁面可能已經移除，請確認網址是否正確。</p>"),
    ("not_found", "海报", "<h2>哎呀，页面走丢了</h2><h3>热门推荐</h3>" + "<p>海港文化节本周末开幕</p>" * 20),
    ("not_found", "海報", "<p>糟糕！找不到您要的頁面</p>"),
    ("login_required", "海報", "<p>此頁面僅限會員瀏覽，請先登入或加入會員。</p>"),
    ("login_required", "Harbour", "<p>This content is for subscribers only. Sign in to keep reading.</p>"),
    ("not_found", "", "<p>该内容已被发布者删除</p>"),
    ("not_found", "Page not found | Harbour", "<h1>Lost at sea</h1><p>Use the search box instead.</p>"),
    ("not_found", "Harbour", "<p>Sorry, the page you’re looking for doesn’t exist.</p>"),
]


@pytest.mark.parametrize("frame", ["{}", CHROME], ids=["bare", "framed"])
@pytest.mark.parametrize(("code", "title", "body"), WALLS)
def test_a_wall_fails_with_its_reason(code, title, body, frame):
    assert refusal(f"<title>{title}</title>{frame.format(body)}") == code


@pytest.mark.parametrize(
    ("title", "text"),
    [
        ("公告", "今天休館"),
        ("成績公告", "本學期成績已於五月二十日公布，請登入後查看。"),
        ("系統公告", "自六月起，網路報名須輸入驗證碼，以防止重複報名。"),
        ("入場須知", "未滿18歲者須由家長陪同入場。"),
        ("安全檢查", "本大樓將於週五上午進行消防安全檢查，請住戶配合。"),
        ("停水通知", "很抱歉，明日上午停水三小時。"),
        ("环境异常", "监测站昨日发现河口水温偏高，溶氧量下降，已有鱼群死亡，环保部门正在沿岸取样调查原因。"),
        ("页面不存在怎么办？五个解决方法", "先检查网址，再清除缓存。"),
        ("验证码的历史", f"“请输入验证码”是网民最熟悉的一句话。{CHINESE}"),
        ("CAPTCHA", "A CAPTCHA is a test that asks you to verify you are human before a form is sent."),
        ("404 Not Found - Web docs", f"The 404 status means that a page was not found. {ENGLISH}"),
        ("Volunteers wanted", "You must be 18 to volunteer on the ferries."),
        ("會員中心說明", "本站提供三種方式：密碼登入、掃碼登入、驗證碼登入。"),
        ("系统提示", "今晚十时起系统维护，预计两小时。"),
        ("登录方式调整", "自六月起，本站停用密码登录，请改用扫码登录。"),
        (
            "网站防火墙",
            "本校将于周六更换网站防火墙，届时各系所网页会暂停服务约两小时，请师生提前下载所需资料。",
        ),
        (
            "Forbidden",
            "Forbidden is the harbour theatre's new play, and it opens on Friday for a run of six weeks.",
        ),
        ("Closed", "Sorry, we are closed today."),
    ],
)
def test_a_short_notice_or_an_article_about_walls_is_read(title, text):
    assert text.strip() in document(f"<title>{title}</title>" + CHROME.format(f"<p>{text}</p>")).text


def test_an_article_with_a_login_box_is_read():
    assert CHINESE in document(page(LOGIN_BOX)).text


@pytest.mark.parametrize(
    "body",
    [
        '<div id="root"></div>',
        "<noscript>You need to enable JavaScript to run this app.</noscript><main></main>",
        '<div id="app">載入中…</div>',
        '<div>海報線上服務</div><div id="app"></div><div>© 2019 海報</div>',
    ],
)
def test_a_script_shell_needs_a_browser_unless_it_has_had_one(body):
    shell = f'<title>海報</title>{body}<script src="app.js"></script>'
    assert refusal(shell) == "needs_browser"
    assert refusal(shell, RENDERED_HTML) == "no_content"


@needs_shared
def test_no_sample_pages_own_text_is_taken_for_a_wall():
    pages = [row for path in (SHARED / "data/extraction").glob("*.jsonl.gz") for row in rows(path)]
    assert len(pages) > 1000
    assert [row["id"] for row in pages if wall_in(row.get("title"), row["text"])] == []


def test_a_wall_is_free_and_not_cached(alice, site):
    url = site.page("/a", "<p>请登录后查看</p>")
    [wall] = alice.extract(url).json()["results"]
    assert (wall["status"], wall["error_code"], wall["content"]) == ("failed", "login_required", "")
    assert "login" in wall["error"]
    assert alice.spent == 0
    site.page("/a", page())
    [article] = alice.extract(url).json()["results"]
    assert (article["status"], article["source"], alice.spent) == ("success", "fetch", 1)


PASSWORD_FORM = '<form><label>Work address</label><input name="u"><input name="p" type="password"></form>'
LEGAL_NOTICE = "<p>This system belongs to Acme, and its use is recorded and may be given to the police.</p>"


@pytest.mark.parametrize(
    ("target", "title", "body"),
    [
        ("/portal", "Acme SSO", f"<h1>Acme SSO</h1><p>Use your company account.</p>{PASSWORD_FORM}"),
        (
            "/sso/start?next=%2Fwiki",
            "Acme SSO",
            "<h1>Acme SSO</h1><p>Continue with your company account.</p>",
        ),
        ("/cas/login?service=x", "Acme", LEGAL_NOTICE * 6 + PASSWORD_FORM),
        ("/idp/a?SAMLRequest=x", "單一簽入", "<p>歡迎使用本校的各項服務，請選擇身分。</p>"),
        ("/o/authorize?client_id=1", "Acme", '<p>Welcome back to Acme.</p><input autocomplete="username">'),
    ],
)
def test_pages_that_redirect_to_a_sign_in_page_need_a_login(alice, site, target, title, body):
    async def redirect(_request):
        return web.Response(status=302, headers={"Location": target})

    site.page(target.partition("?")[0], f"<title>{title}</title>{body}")
    results = alice.extract(*(site.route(f"/wiki/{n}", redirect) for n in range(3))).json()["results"]
    assert ([result.get("error_code") for result in results], alice.spent) == (["login_required"] * 3, 0)


@pytest.mark.parametrize(
    ("path", "title", "body"),
    [
        ("/docs/sso", "SSO", "<p>Kaiwu takes its users from your provider, and keeps no password.</p>"),
        ("/news/7", "SSO starts in March", f"<p>{ENGLISH}{ENGLISH}</p>{PASSWORD_FORM}"),
        ("/notice?next=8", "Closed on Friday", f"<p>{ENGLISH}{ENGLISH}</p>{PASSWORD_FORM}"),
        ("/notice", "Closed on Friday", f"<p>The harbour office is closed on Friday.</p>{PASSWORD_FORM}"),
    ],
)
def test_a_page_about_signing_in_or_with_a_login_box_is_read(path, title, body):
    assert document(f"<title>{title}</title>{body}", url=f"https://harbour.example{path}").text


def test_a_script_shell_is_free_and_says_what_to_do(alice, site):
    [shell] = alice.extract(site.page("/", '<div id="app"></div><script>run()</script>')).json()["results"]
    assert 'extract_depth: "advanced"' in shell["error"]
    assert alice.spent == 0


@pytest.mark.parametrize(
    ("words", "target", "code"),
    [
        ("页面不存在，5秒后返回首页", "/", "not_found"),
        ("即將進入首頁", "/", None),
        ("This page has been moved.", "/new", None),
    ],
)
def test_a_missing_page_that_sends_the_reader_home_is_not_the_home_page(alice, site, words, target, code):
    site.page(target, page())
    url = site.page("/old", f'<meta http-equiv="refresh" content="5;url={target}"><p>{words}</p>')
    [result] = alice.extract(url).json()["results"]
    assert (result.get("error_code"), alice.spent) == (code, 0 if code else 1)
