"""A web page is parsed once, for its metadata and its content."""

from collections.abc import Callable

from selectolax.lexbor import LexborHTMLParser

from extraction.content import PageContent, main_content
from extraction.document import NO_ADDRESS, Document, Framed, Unreadable
from extraction.metadata import Metadata, read_metadata
from extraction.nesting import check_nesting
from extraction.view import MAIN_CONTENT, View
from extraction.walls import is_script_shell, wall_in, wall_without_content
from extraction.walls.sign_in import is_sign_in_page
from extraction.webpage.frames import framed_url
from extraction.webpage.linked_data import with_linked_data
from extraction.webpage.links import encode_queries, links_of
from extraction.webpage.views import unmatched_selectors, viewed_content
from retrieval.language import language_of

# Is shown the whole tree before anything prunes it, so that a crawl need not parse the page again for its links.
OnTree = Callable[[LexborHTMLParser], None]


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
    main = _main_content(tree, metadata, view)
    _refuse_walls(source, url, metadata.title, main.text)  # Whatever the view, the main text tells a wall.
    completed = with_linked_data(main, metadata, view.inline_links)
    if not (view.selectors and tree.css_first(", ".join(view.selectors))):
        if url != NO_ADDRESS and (inner := framed_url(tree, completed.text, url, metadata.base_url)):
            raise Framed(inner)
        if is_script_shell(source, completed.text):
            raise Unreadable("no_content" if rendered else "needs_browser")
    unmatched = unmatched_selectors(tree, view)
    content = viewed_content(tree, view, metadata.base_url)
    if set(view.exclude_selectors) - set(unmatched):
        content = content or _main_content(tree, metadata, view)
    elif content and not view.selectors:
        content = with_linked_data(content, metadata, view.inline_links)
    content = content or completed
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


def _main_content(tree: LexborHTMLParser, metadata: Metadata, view: View) -> PageContent:
    return main_content(
        tree, base_url=metadata.base_url, title=metadata.title, inline_links=view.inline_links
    )


def _refuse_walls(source: str, url: str, title: str | None, text: str) -> None:
    if wall := wall_in(title, text) if text else wall_without_content(source, title):
        raise Unreadable(wall)
    if is_sign_in_page(source, url, title, text):
        raise Unreadable("login_required")
