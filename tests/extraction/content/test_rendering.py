import random
from html import escape

import pytest

from tests.extraction.content.pages import PARAGRAPHS, content_of, markdown_of, shown, text_of


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ('<h2>Fares <a href="#fares">¶</a></h2><h3><b>C #</b></h3>', "## Fares\n\n### C \\#"),
        ("<p>A <b>bold </b>and <em>slanted</em> <code>a`b</code></p>", "A **bold** and *slanted* `` a`b ``"),
        ("<ul><li>a</li><ul><li>b</li></ul><li>c</li></ul>", "- a\n  - b\n- c"),
        ("<p>One<br>two<br><br>three</p>", "One  \ntwo\n\nthree"),
        ("<ul><li>a<ol><li>b<li>c</ol><li>d</ul>", "- a\n  1. b\n  2. c\n- d"),
        (
            '<ol start="9"><li><p>a<p>b<li>c<pre>x\n y</pre></ol>',
            "9. a\n\n   b\n10. c\n\n    ```\n    x\n     y\n    ```",
        ),
        ("<blockquote><p>a</p><blockquote>b</blockquote></blockquote>c", "> a\n>\n> > b\n\nc"),
        (
            '<p>See all of the <a href="a (1)">[new] times</a> here</p>',
            "See all of the [\\[new\\] times](https://example.com/news/a%20%281%29) here",
        ),
        (
            '<p>Write a letter to <a href="mailto:a@example.com">us</a></p>',
            "Write a letter to [us](mailto:a@example.com)",
        ),
        (
            '<p>Do not ever <a href=" JavaScript:x()">run</a> or <a href="data:,x">open</a> it</p>',
            "Do not ever run or open it",
        ),
        (
            "<p>台灣<b>天氣</b>\n  很<span>好</span>，\n明天\r\n下雨 AI\nnews</p>",
            "台灣**天氣**很好，明天下雨 AI news",
        ),
        ("<p><b>注意：</b>請看<b>「公告」</b>內容</p>", "**注意**：請看「公告」內容"),
        ("<p>10<sup>3</sup> of <span>Cotton</span><span>Wool</span></p>", "10³ of Cotton Wool"),
        (
            "<p>2*3, snake_case_name, a < b, [1], AT&T, C:\\dir, #1 and 3.5!</p>",
            "2*3, snake_case_name, a < b, [1], AT&T, C:\\dir, #1 and 3.5!",
        ),
        (
            '<pre><code class="language-py">if a:\n\n\t<b>b</b>  = "```"\n</code></pre>',
            '````py\nif a:\n\n\tb  = "```"\n````',
        ),
        (
            '<div class="highlight-sh"><pre><div>a</div><div>  b</div>c<br>d</pre></div>',
            "```sh\na\n  b\nc\nd\n```",
        ),
        ('<ol><li>a<li value="5">b<li>c</ol>', "1. a\n5. b\n6. c"),
        ("<p>Now <del>$5,990</del>$3,990, in <s>5</s>3 days</p>", "Now ~~$5,990~~ $3,990, in ~~5~~ 3 days"),
        ("<p>時間改為<del>週一</del>週二</p>", "時間改為~~週一~~週二"),
        (
            '<div style="white-space: pre-wrap">如題\n<b>漲價</b>了\n\n# 有八卦嗎</div>',
            "如題  \n**漲價**了\n\n\\# 有八卦嗎",
        ),
        ('<div class="bbs-screen">台北 843\n台中 375</div>', "台北 843  \n台中 375"),
        ('<p>好文章<font class="jammer">x7 k#</font></p>', "好文章"),
        (
            '<table><tr><th>Plan<th>SSO<tr><td>Pro<td><img alt="Yes" src="y.png"></table>',
            "| Plan | SSO |\n| --- | --- |\n| Pro | Yes |",
        ),
        ('<p>So <script type="math/tex">a_1*b_2<c</script> holds</p>', "So $a_1*b_2< c$ holds"),
        (
            '<math display="block"><mfrac><mi>a</mi><msup><mi>b</mi><mn>2</mn></msup></mfrac></math>',
            "$$\\frac{a}{b^{2}}$$",
        ),
        (
            '<p>So <span class="katex"><span class="katex-mathml"><math><semantics><mi>x</mi>'
            '<annotation encoding="application/x-tex">\\chi</annotation></semantics></math></span>'
            '<span class="katex-html">x</span></span></p>',
            "So $\\chi$",
        ),
    ],
)
def test_html_becomes_its_markdown(html, markdown):
    assert markdown_of(html) == markdown


@pytest.mark.parametrize(
    "html",
    [
        '<div class="language-go"><table><tr><td class="linenos"><div><pre>1\n2</pre></div>'
        "<td><div><pre>a(1)\nb()</pre></div></table></div>",
        '<figure class="highlight go"><table><tr><td class="gutter"><pre>1<br>2</pre>'
        "<td><pre>a(1)<br>b()</pre></table></figure>",
        '<pre class="lang-go"><span class="linenos">1</span>a(1)\n<span class="linenos">2</span>b()</pre>',
        '<pre><code data-lang="go"><span class="ln">1</span>a(1)\n<span class="ln">2</span>b()</code></pre>',
        '<pre><code class="language-go">a(1)\nb()</code><ul class="pre-numbering"><li>1<li>2</ul>'
        "<button>Copy</button></pre>",
        '<pre data-lang="go"><code>a(1)</code><code>b()</code></pre>',
        '<pre data-lang="go"><code class="n">a</code><code class="p">(1)</code>\nb()</pre>',
    ],
)
def test_highlighted_code_is_the_code_alone(html):
    assert markdown_of(html) == "```go\na(1)\nb()\n```"


def test_code_that_is_only_numbers_is_kept():
    assert text_of("<table><tr><td><pre>1\n2</pre><td><pre>3</pre></table>") == "1\n2\n3"


def test_text_has_no_markup_and_a_line_for_each_paragraph():
    html = '<h1>A_b_ *c*</h1><ul><li>Go to the <a href="/x"><b>pier</b></a></ul><pre>a\n  b</pre><p>&lt;i&gt;'
    assert text_of(html) == "A_b_ *c*\nGo to the pier\na\n  b\n<i>"


PIECES = [
    *"*_`[]()<>!#-+=|~\\&:.  a1好：「」",
    *["**", "```", "~~", "1. ", "<b>", "&amp;", "](http://x.example)", "[x]: y", "---", "<!--", "\u200b"],
]
WRAPPERS = [
    "{}",
    "{}",
    "{}",
    "<del>{}</del>",
    "<b>{}</b>",
    "<i>{}</i>",
    "<code>{}</code>",
    '<a href="/x">{}</a>',
    "{}<br>",
]
BOXES = {
    "<p>{}</p>": set(),
    '<p class="whitespace-pre-wrap">{}</p>': set(),
    "<h2>{}</h2>": {"h2"},
    "<ul><li>{}</li></ul>": {"ul", "li"},
    "<table><tr><th>a<th>b<tr><td>c<td>{}</table>": {"table", "thead", "tbody", "tr", "th", "td"},
}
INLINE = {"<del>": "s", "<b>": "strong", "<i>": "em", "<code>": "code", "<a ": "a", "<br>": "br"}


@pytest.mark.parametrize("box", BOXES)
def test_text_that_looks_like_markup_stays_text(box):
    choose = random.Random(box)
    for _ in range(300):
        texts = ["".join(choose.choices(PIECES, k=choose.randint(1, 4))) for _ in range(choose.randint(1, 4))]
        html = box.format("".join(choose.choice(WRAPPERS).format(escape(text)) for text in texts))
        content = content_of(f"<main><p>Before</p>{html}<p>After</p></main>")
        page = shown(content.markdown)
        assert "".join(page.text().split()) == "".join(content.text.split()), html
        expected = {"body", "p", *BOXES[box], *(tag for opening, tag in INLINE.items() if opening in html)}
        assert {node.tag for node in page.traverse()} <= expected, html
        assert {link.attrs["href"] for link in page.css("a")} <= {"https://example.com/x"}, html


def test_merged_cells_become_a_table_whose_rows_can_be_read_alone():
    content = content_of("""<table><caption>票價</caption>
        <tr><th rowspan="2">航線</th><th colspan="2">票種</th></tr><tr><th>全票</th><th>半票</th></tr>
        <tr><td rowspan="2">離島</td><td>40|50</td><td><p>20</p><p>起</p></td></tr><tr><td></td><td>25</td></tr>
        <tr><td colspan="3">假日停駛</td></tr></table>""")
    assert content.markdown.splitlines() == [
        *["票價", "", "| 航線 | 票種 | 票種 |", "| --- | --- | --- |", "| 航線 | 全票 | 半票 |"],
        *["| 離島 | 40\\|50 | 20 起 |", "| 離島 |  | 25 |", "| 假日停駛 |  |  |"],
    ]
    assert content.text.splitlines() == [
        "票價",
        "航線 票種",
        "全票 半票",
        "離島 40|50 20 起",
        "25",
        "假日停駛",
    ]


def test_a_page_laid_out_in_nested_tables_has_no_table():
    html = "".join(f"<table><tr><td></td><td>{words}</td></tr><tr><td colspan=2>" for words in PARAGRAPHS)
    assert markdown_of(html) == "\n\n".join(PARAGRAPHS)


def test_a_table_with_a_menu_in_it_lays_out_the_page():
    menu = '<a href="/">首頁</a><br><a href="/n">新聞</a>'
    assert (
        markdown_of(f"<table><tr><td>{menu}<td>第一段。<tr><td>公告<td>第二段。</table>")
        == "第一段。\n\n公告\n\n第二段。"
    )


def test_a_data_table_inside_a_layout_table_is_a_table():
    data = "<table><tr><td>Island<td>40<tr><td>Cape<td>55</table>"
    page = shown(markdown_of(f"<table><tr><td>Fares<td>{data}<tr><td>Ask<td>at the pier</table>"))
    assert [cell.text() for cell in page.css("th, td")] == ["Island", "40", "Cape", "55"]


@pytest.mark.parametrize("span", ["999999999999", "0", "-1", "x", "²", ""])
def test_no_span_blows_a_table_up(span):
    markdown = markdown_of(
        f'<table><tr><th>a<th>b<tr><td colspan="{span}" rowspan="{span}">c<td>d<tr><td>e<td>f</table>'
    )
    assert len(markdown) < 200
    assert set("abcdef") <= {cell.text() for cell in shown(markdown).css("th, td")}
