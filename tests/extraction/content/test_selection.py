import subprocess
import sys

import pytest
from selectolax.lexbor import LexborHTMLParser

from benchmarks.support.long_pages import SHAPES
from extraction.content.head import head_of
from extraction.content.model import evidence_of, shipped_model
from extraction.content.reveal import visible_outline
from extraction.content.structure import Structure
from tests.extraction.content.pages import PARAGRAPHS, PROSE, content_of, in_a_template, markdown_of, text_of
from tests.support.web import article

NOTICE = (
    "因颱風來襲本館今日全天暫停開放已預約的讀者可於下週同一時段入館借閱到期的圖書一律順延七天"
    "不計逾期罰款造成不便敬請見諒如有疑問請於上班時間來電洽詢服務台謝謝合作"
)
STORY = f'<div class="story-body">{PROSE}</div>'


def test_the_shipped_model_was_trained_on_these_features():
    tree = LexborHTMLParser(in_a_template(STORY))
    features = evidence_of(Structure(visible_outline(tree)), head_of(tree, None)).features
    assert list(features) == shipped_model().feature_names
    assert min(values.min() for values in features.values()) >= 0


def test_an_article_is_taken_out_of_its_template():
    content = content_of(in_a_template(STORY))
    assert [line for line in content.text.splitlines() if "Harbour reopens" not in line] == PARAGRAPHS
    assert 0.8 < content.confidence < 1


def test_headings_and_code_inside_an_article_are_kept():
    body = f'<div class="story-body">{PROSE}<h2>Times</h2><pre>ferry --list</pre>{PROSE.replace("e ", "e, ")}</div>'
    assert "\n\n## Times\n\n```\nferry --list\n```\n\n" in markdown_of(in_a_template(body))


def test_a_thread_is_read_post_by_post():
    said = [f"I think so too. {paragraph} Has anyone else seen my boat?" for paragraph in PARAGRAPHS]
    posts = "".join(
        f"""<div class="post"><div class="user-info"><a href="/member/{n}">sailor{n}</a><div>Posts: 1{n}</div>
        <div>Joined: May 2020</div></div><div class="message-body">{words}</div>
        <div class="actions"><a href="#r">Reply</a> <a href="#q">Quote</a></div></div>"""
        for n, words in enumerate(said)
    )
    content = content_of(in_a_template(f'<div class="thread">{posts}</div>'))
    assert [sum(words in post for words in said) for post in content.markdown.split("\n---\n")] == [1] * len(
        said
    )
    lines = content.text.splitlines()
    assert [line for line in lines if line in said] == said
    assert not [line for line in lines if "Reply" in line or "Another story" in line]


def test_a_page_inside_one_form_is_kept():
    assert text_of(f'<form action="/post">{PROSE}</form>').splitlines() == PARAGRAPHS


def test_a_bare_row_of_links_is_dropped_above_two_short_paragraphs():
    links = '<div><a href="/">首頁</a> <a href="/n">新聞</a> <a href="/s">體育</a></div>'
    assert markdown_of(f"{links}<p>今天天氣很好。</p><p>明天會下雨。</p>") == "今天天氣很好。\n\n明天會下雨。"


@pytest.mark.parametrize("words", [NOTICE, "Closed today", "好"])
@pytest.mark.parametrize(
    "page", ["{}", "<p>{}</p>", "<div><a href='/'>首頁</a></div><div>{}</div><div>© 2019</div>"]
)
def test_a_notice_is_kept(page, words):
    assert text_of(page.format(words)) == words


@pytest.mark.parametrize("count", [1, 2, 300])
def test_a_plain_article_comes_out_whole_however_it_repeats_itself(count):
    paragraphs = [PARAGRAPHS[0] * 3] * count
    assert text_of(article("Harbour news", *paragraphs)).splitlines() == ["Harbour news", *paragraphs]


def test_a_page_that_is_a_list_of_links_keeps_them():
    items = "".join(f'<li><a href="/{n}">Report for the year 202{n}</a></li>' for n in range(5))
    assert markdown_of(f"<h1>Reports</h1><ul>{items}</ul>").count("](https://example.com/") == 5


def test_a_menu_that_was_never_closed_does_not_take_the_article_with_it():
    assert PARAGRAPHS[0] in text_of(f'<nav><a href="/">Home</a><article>{PROSE}</article>')


@pytest.mark.parametrize("html", ["", "<script>run()</script>", "<p> \u200b </p>", "<frameset></frameset>"])
def test_an_empty_page_gives_empty_strings(html):
    content = content_of(html)
    assert (content.markdown, content.text, content.images) == ("", "", ())


def test_depth_is_no_obstacle():
    assert text_of("<div><span>" * 2000 + PARAGRAPHS[0]) == PARAGRAPHS[0]


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_the_result_grows_no_faster_than_the_page(shape):
    assert len(markdown_of(html := shape(600))) < 4 * len(html)


def test_reading_a_page_loads_neither_trafilatura_nor_django():
    script = f"""import sys
from tests.extraction.content.pages import text_of
assert text_of({in_a_template(STORY)!r})
assert not {{"trafilatura", "django"}} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", script], check=True)
