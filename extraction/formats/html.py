"""A web page, parsed once for its metadata and its main content."""

from collections.abc import Callable

from selectolax.lexbor import LexborHTMLParser

from extraction.content import main_content
from extraction.document import Document, Unreadable
from extraction.metadata import read_metadata
from extraction.nesting import check_nesting
from extraction.walls import is_script_shell, wall_in, wall_without_content
from extraction.walls.sign_in import is_sign_in_page
from retrieval.language import language_of

# Is shown the whole tree before anything prunes it, so that a crawl need not parse the page again for its links.
OnTree = Callable[[LexborHTMLParser], None]


def read_html(source: str, url: str, *, rendered: bool, on_tree: OnTree | None = None) -> Document:
    check_nesting(source)
    tree = LexborHTMLParser(source)
    if on_tree:
        on_tree(tree)
    metadata = read_metadata(tree, url)  # First, since finding the content prunes the tree.
    content = main_content(tree, base_url=metadata.base_url, title=metadata.title)
    text = content.text
    if wall := wall_in(metadata.title, text) if text else wall_without_content(source, metadata.title):
        raise Unreadable(wall)
    if is_sign_in_page(source, url, metadata.title, text):
        raise Unreadable("login_required")
    if is_script_shell(source, text):
        raise Unreadable("no_content" if rendered else "needs_browser")
    return Document(
        title=metadata.title,
        author=metadata.author,
        language=language_of(text, metadata.declared_language),
        published=metadata.published,
        markdown=content.markdown,
        text=text,
        canonical_url=metadata.canonical_url,
        favicon=metadata.favicon,
        images=content.images,
    )
