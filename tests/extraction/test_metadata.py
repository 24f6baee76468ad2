import json
from datetime import UTC, date, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from retrieval.dates import parse_date
from tests.extraction.documents import CHINESE, ENGLISH, document, page

HEADLINE = "颱風過後港口重新開放"
TITLE, H1 = f"<title>{HEADLINE}</title>", f"<h1>{HEADLINE}</h1>"


def linked_data(value):
    return f'<script type="application/ld+json">{json.dumps(value)}</script>'


def published(body, head="", **options):
    return document(page(body, TITLE + head), **options).published


@pytest.mark.parametrize(
    ("title", "body", "expected"),
    [
        (f"{HEADLINE} | 海報", "", HEADLINE),
        (f"{HEADLINE}_社会频道_海港网", "", HEADLINE),
        (f"{HEADLINE}-海港新聞", "<h1>海港新聞</h1>", HEADLINE),
        (f"海港網 - {HEADLINE}渡輪復航", "", f"{HEADLINE}渡輪復航"),
        ("海港衛視", f"<h1>{HEADLINE}</h1>", HEADLINE),
        (HEADLINE, f"<h1>{HEADLINE}<span>朗讀</span></h1>", HEADLINE),
        ("港口重開——渡輪準時", "", "港口重開——渡輪準時"),
        ("COVID-19疫苗開打", "", "COVID-19疫苗開打"),
        ("Ferries run again - Harbour", "", "Ferries run again"),
        ("Ferries - a short history", "", "Ferries - a short history"),
        ("Fares | The Island Ferry Company", "<h1>Fares</h1>", "Fares"),
        ("Fares - Island Ferries", '<h1><a href="/">Island Ferries</a></h1><h1>Fares</h1>', "Fares"),
        ("Ferry times 2024, all routes", "<h1>New ferry times<a>¶</a></h1>", "New ferry times"),
        (
            "Signing — Django 3.2 documentation",
            "<h1>Django 3.2 documentation</h1><h1>Signing</h1>",
            "Signing",
        ),
        ("VACUUM", "<h1>1. Syntax</h1><h1>2. How VACUUM works</h1>", "VACUUM"),
        ("os.path and snake_case names", "", "os.path and snake_case names"),
    ],
)
def test_the_title_is_the_headline_without_the_site(title, body, expected):
    assert document(page(body, f"<title>{title}</title>")).title == expected


def test_an_icons_title_is_not_the_pages():
    assert document(page("<svg><title>Search</title></svg>")).title is None


@pytest.mark.parametrize(
    "line",
    [
        "發布日期：民國113年5月20日",
        "中華民國一百一十三年五月二十日",
        "113-05-20",
        "發布日期：113/05/20",
        "113.5.20",
        "2024年5月20日",
        "２０２４年０５月２０日 08:30 來源：海報",
        "二〇二四年五月二十日",
        "2024-05-2008:30",
        "于 2024-05-20 13:08:03 发布",
        "更新日期：2024-06-01 發布日期：2024-05-20",
        "<dl><dt>更新日期</dt><dd>113-06-01</dd><dt>發布日期</dt><dd>113-05-20</dd></dl>",
        "By Mei Lin | May 20th, 2024",
        "Monday, 20 May 2024",
        "Mon May 20 12:34:56 2024",
        "20/05/2024",
        "5/20/2024",
        '<time datetime="2024-05-20T23:30:00-08:00">3 days ago</time>',
        '<time class="updated" datetime="2024-06-01">June</time> <time datetime="2024-05-20">May</time>',
    ],
)
def test_the_date_is_read_from_beside_the_headline(line):
    assert published(f"{H1}<div>{line}</div>") == "2024-05-20"


@pytest.mark.parametrize(
    "head",
    [
        '<meta property="article:published_time" content="2024-05-20T00:30:00+08:00">',
        '<meta name="PubDate" content="20240520">',
        '<meta itemprop="datePublished" content="2024/5/20">',
        linked_data({"@type": "NewsArticle", "dateModified": "2024-06-01", "datePublished": "2024-05-20"}),
        linked_data({"@graph": [None, {"@type": ["BlogPosting"], "datePublished": "2024-05-20T08:00Z"}]}),
        '<script type="application/ld+json">{broken</script><meta name="pubdate" content="2024-05-20">',
    ],
)
def test_a_declared_date_is_read(head):
    assert published(H1, head) == "2024-05-20"


def test_a_labelled_date_is_found_below_the_text_among_other_stories():
    other = '<ul><li><a href="/b">另一則</a> 發布日期：112-01-03</li></ul>'
    assert (
        published(f"{H1}<p>{CHINESE}</p><p>{CHINESE}</p><div>發布日期：113-05-20</div>{other}")
        == "2024-05-20"
    )


@pytest.mark.parametrize("path", ["2024/05/20/ferries", "2024-05/20/c_1.htm", "202405/t20240520_1.html"])
def test_the_address_is_the_last_resort(path):
    url = f"https://harbour.example/{path}"
    assert published(H1, url=url) == "2024-05-20"
    assert published(f"{H1}<div>2024-05-21</div>", url=url) == "2024-05-21"


@pytest.mark.parametrize(
    "body",
    [
        f"{H1}<div>01/02/2024</div>",
        f"{H1}<div>2024-02-30</div>",
        f"{H1}<div>2099-01-01</div>",
        f"{H1}<div>電話 110-12-3456，版本 120.1.2.3</div>",
        f"{H1}<div>Last updated: May 20, 2024</div>",
        f"{H1}<div>活動時間：2024年5月20日</div>",
        f"{H1}<div>2024/5/20 ~ 2024/6/1</div>",
        f"{H1}<p>2024年5月20日，港務局宣布</p>",
        f"{H1}<div>今天是2024年5月20日 星期一</div>",
        f"<div>2024年5月20日</div>{H1}",
        f"<div><span>{datetime.now(UTC):%Y-%m-%d}</span>{H1}</div>",
        f'{H1}<aside><time datetime="2024-05-20">發布日期：2024-05-20</time></aside>',
        f'{H1}<h3>相關新聞</h3><ul><li><a href="/b">另一則</a> 2024-05-20</li></ul>',
        f'{H1}<ul><li><a href="/b">另一則新聞的標題</a> 2024-05-20</li></ul>',
        f"{H1}{linked_data({'@type': 'Product', 'review': {'@type': 'Review', 'datePublished': '2024-05-20'}})}",
        f'{H1}<meta name="pubdate" content="1970-01-01">',
    ],
)
def test_no_date_is_better_than_another_days(body):
    assert published(body) is None


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.dates(date(1995, 1, 1), date(2025, 1, 1)))
def test_every_spelling_of_a_day_reads_back(day):
    roc = f"民國{day.year - 1911}年{day.month}月{day.day}日"
    spellings = [
        roc,
        day.isoformat(),
        f"{day:%Y年%m月%d日}",
        f"{day:%B %d, %Y}",
        f"{day:%d %b %Y}",
        f"{day:%Y%m%d}",
    ]
    assert set(map(parse_date, spellings)) == {day}


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<div>2024-05-20 来源：海报 作者：林美 编辑：王明</div>", "林美"),
        ("<div>記者林美／基隆報導</div>", "林美"),
        ("<div>By Mei Lin May 20, 2024</div>", "Mei Lin"),
        ("<div>作者： 来源：海报</div>", None),
        ('<meta name="author" content="harbour">', None),
        ('<meta property="article:author" content="https://social.example/mei">', None),
        (linked_data({"@type": "Article", "author": [{"name": "林美"}, "Wu &amp; Co"]}), "林美, Wu & Co"),
        (linked_data([{"@type": "Article", "author": {"@id": "#a"}}, {"@id": "#a", "name": "林美"}]), "林美"),
    ],
)
def test_the_author_is_a_name(markup, expected):
    assert document(page(H1 + markup, TITLE)).author == expected


def test_addresses_are_resolved_against_the_base():
    head = '<base href="/en/"><link rel="Canonical" href="a?id=1"><link rel="shortcut icon" href="i.png">'
    found = document(page(head=head, text=f'{ENGLISH}See the <a href="times">timetable</a>.'))
    assert found.canonical_url == "https://www.harbour.example/en/a?id=1"
    assert found.favicon == "https://www.harbour.example/en/i.png"
    assert "(https://www.harbour.example/en/times)" in found.markdown


@pytest.mark.parametrize("href", ["", "data:,", "javascript:run()", "http://["])
def test_only_a_declared_web_address_is_given(href):
    found = document(page(head=f'<link rel="icon" href="{href}"><link rel="canonical" href="{href}">'))
    assert (found.favicon, found.canonical_url) == (None, None)


def test_the_language_is_the_texts_and_not_the_templates():
    assert document(page().replace("<html>", '<html lang="en">')).language == "zh-Hant"


def test_metadata_holds_nothing_invisible():
    head = '<title>港口\u202e重開\U000e0041</title><meta name="author" content="林&#8203;美">'
    found = document(page(head=head))
    assert (found.title, found.author) == ("港口重開", "林美")


JSON = st.recursive(
    st.none() | st.integers() | st.sampled_from(["Article", "WebSite", "WebPage", "", "2024-05-20"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["@type", "@graph", "@id", "name", "author", "headline", "url"]), inner
        )
    ),
)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(JSON)
def test_no_shape_of_linked_data_loses_the_page(value):
    assert CHINESE in document(page(head=linked_data(value))).text


def test_attributes_without_values_lose_nothing():
    head = "<base href><link rel><meta name content><script type></script>"
    body = f"<div itemscope itemtype>{H1}<time datetime itemprop=datePublished class id style></time></div>"
    assert document(page(body, head)).title == HEADLINE


def test_a_wechat_article_is_dated_by_its_script_in_beijing_time():
    source = page('<em id="publish_time"></em><script>var ct = "1716138000";</script>')
    assert document(source, url="https://mp.weixin.qq.com/s/abc").published == "2024-05-20"
    assert document(source).published is None


def test_no_title_is_longer_than_a_paragraph():
    assert len(document(page(head=f"<title>{'港口' * 5000}</title>")).title) == 500
