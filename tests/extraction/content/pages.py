"""Shorthand for the tests of `main_content`."""

from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from extraction.content import main_content

URL = "https://example.com/news/today"
COMMONMARK = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PARAGRAPHS = [
    "The harbour reopened on Monday after the storm, and the first ferries ran on time, the port authority said.",
    "Divers spent the weekend clearing the channel, where two barges had sunk and a crane had toppled over.",
    "Fishing crews, who lost nine days of work, will be paid from an emergency fund that was set up last year.",
    "The north pier stays closed until engineers have checked its piles, which is expected to take a month.",
]
PROSE = "".join(f"<p>{paragraph}</p>" for paragraph in PARAGRAPHS)


def content_of(html):
    return main_content(LexborHTMLParser(html), base_url=URL, title=None)


def markdown_of(html):
    return content_of(html).markdown


def text_of(html):
    return content_of(html).text


def shown(markdown):
    """The page that a Markdown viewer makes."""
    return LexborHTMLParser(COMMONMARK.render(markdown)).body


def in_a_template(main, title="Harbour reopens after the storm"):
    """With enough around it that the model decides."""

    def links(name, words):
        items = "".join(
            f'<li class="{name}-item"><a href="/{name}/{n}">{words} {n}</a></li>' for n in range(8)
        )
        return f'<div class="{name}"><ul class="{name}-list">{items}</ul></div>'

    return f"""<!doctype html><title>{title} | The Coast Post</title><div class="page">
    <div class="masthead"><img class="logo" src="/logo.png">{links("topbar", "Section")}</div>
    <div class="columns"><div class="main"><h1 class="headline">{title}</h1>{main}{links("share", "Share on")}</div>
    <div class="sidebar"><h3>Most popular</h3><img src="/teaser.jpg">{links("popular", "Another story, number")}</div>
    </div><div class="footer"><p>Copyright 2019 The Coast Post. All rights reserved.</p></div></div>"""
