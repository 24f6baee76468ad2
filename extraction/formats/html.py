"""A web page is parsed once, for its metadata and its content."""

from collections.abc import Callable
from dataclasses import replace

from selectolax.lexbor import LexborHTMLParser

from extraction.content import PageContent, main_content, whole_content
from extraction.content.reveal import visible_outline
from extraction.document import NO_ADDRESS, Document, Framed, Unreadable
from extraction.metadata import Metadata, read_metadata
from extraction.metadata.strings import weight
from extraction.nesting import check_nesting
from extraction.view import MAIN_CONTENT, View
from extraction.walls import is_placeholder, is_script_shell, wall_in, wall_without_content
from extraction.walls.sign_in import is_sign_in_page
from extraction.webpage.frames import framed_url
from extraction.webpage.linked_data import missing_price, stated_html
from extraction.webpage.links import encode_queries, links_of
from extraction.webpage.views import unmatched_selectors, viewed_content
from retrieval.language import language_of

# Is shown the whole tree before anything prunes it, so that a crawl need not parse the page again for its links.
OnTree = Callable[[LexborHTMLParser], None]

_SLIGHT_TEXT = 600  # Bytes of UTF-8. A page that shows less may have its real text in JSON-LD.
_FRAME_CAPTION = 120  # Bytes of UTF-8. A page that shows less, and no sentence, may have it in a frame.


def read_html(
    source: str,
    url: str,
    *,
    rendered: bool,
    encoding: str = "utf-8",
    view: View = MAIN_CONTENT,
    on_tree: OnTree | None = None,
) -> Document:
    check_nesting(source)
    tree = LexborHTMLParser(source)
    encode_queries(tree, encoding)
    if on_tree:
        on_tree(tree)
    metadata = read_metadata(tree, url)
    content = main_content(
        tree, base_url=metadata.base_url, title=metadata.title, inline_links=view.inline_links
    )
    _refuse_stand_ins(source, tree, url, metadata, content.text, view)
    content = _with_linked_data(content, metadata, view)
    is_shell = is_script_shell(source, content.text)
    if is_shell and not (view.selectors and tree.css_first(", ".join(view.selectors))):
        raise Unreadable("no_content" if rendered else "needs_browser")
    unmatched = unmatched_selectors(tree, view)
    if viewed := viewed_content(tree, view, metadata.base_url):
        content = viewed
    elif set(view.exclude_selectors) - set(unmatched):
        content = main_content(
            tree, base_url=metadata.base_url, title=metadata.title, inline_links=view.inline_links
        )
    if is_shell and not content.text:
        raise Unreadable("no_content" if rendered else "needs_browser")
    return Document(
        title=metadata.title,
        author=metadata.author,
        language=language_of(content.text, metadata.declared_language),
        published=metadata.published,
        modified=metadata.modified,
        markdown=content.markdown,
        text=content.text,
        canonical_url=metadata.canonical_url,
        favicon=metadata.favicon,
        images=content.images,
        links=links_of(tree, metadata.base_url) if view.include_links else (),
        unmatched_selectors=unmatched,
        is_web_page=True,
    )


def _refuse_stand_ins(
    source: str, tree: LexborHTMLParser, url: str, metadata: Metadata, text: str, view: View
) -> None:
    """Raise if the page is a wall, or only a frame around the real one. The main text tells, whatever the view."""
    if wall := wall_in(metadata.title, text) if text else wall_without_content(source, metadata.title):
        raise Unreadable(wall)
    if is_sign_in_page(source, url, metadata.title, text):
        raise Unreadable("login_required")
    if url == NO_ADDRESS or len(text) > _FRAME_CAPTION or weight(text) > _FRAME_CAPTION:
        return
    is_asked_for = bool(view.selectors and tree.css_first(", ".join(view.selectors)))
    is_caption = not text.endswith(("。", ".", "！", "!"))
    if is_caption and not is_asked_for and (inner := framed_url(tree, url, metadata.base_url)):
        raise Framed(inner)


def _with_linked_data(content: PageContent, metadata: Metadata, view: View) -> PageContent:
    if len(content.text) < _SLIGHT_TEXT and weight(content.text) < _SLIGHT_TEXT:
        content = _with_stated_text(content, metadata, view)
    if content.text and (price := missing_price(metadata.declared, content.text)):
        content = replace(content, markdown=f"{content.markdown}\n\n{price}", text=f"{content.text}\n{price}")
    return content


def _with_stated_text(shown: PageContent, metadata: Metadata, view: View) -> PageContent:
    """Use JSON-LD's text if it is at least twice as long as what the page shows, keeping shown lines that it lacks."""
    if not (markup := stated_html(metadata.declared)):
        return shown
    check_nesting(markup)
    outline = visible_outline(LexborHTMLParser(markup))
    stated = whole_content(outline, base_url=metadata.base_url, inline_links=view.inline_links)
    if weight(stated.text) <= 2 * weight(shown.text.replace(metadata.title or "", "")):
        return shown

    def joined(own: str, whole: str, gap: str) -> str:
        lacking = [
            part for part in own.split(gap) if part.rstrip(".…") not in whole and not is_placeholder(part)
        ]
        return gap.join([*lacking, whole])

    return replace(
        shown,
        markdown=joined(shown.markdown, stated.markdown, "\n\n"),
        text=joined(shown.text, stated.text, "\n"),
    )
