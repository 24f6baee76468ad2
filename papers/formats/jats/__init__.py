from dataclasses import replace
from pathlib import Path

from django.utils.translation import gettext as _

from papers.formats.assembly import work
from papers.formats.jats.abstracts import main_abstract
from papers.formats.jats.front import front_values
from papers.formats.jats.images import FolderGallery
from papers.formats.jats.inline import escaped
from papers.formats.jats.markdown import Writer
from papers.formats.jats.references import cited_ids, cited_title
from papers.formats.jats.tree import Element, attribute, plain_copy, raw_text
from papers.records import BadRecord, Cited, FullText, Origin, Record, UnreadableFile
from retrieval.language import language_of


def read_jats(article: Element, folder: Path) -> Record:
    """`folder` holds the article's figures."""
    article = plain_copy(article)
    if (meta := article.find("front/article-meta")) is None:
        raise UnreadableFile(_("the article has no front matter (article-meta)"))
    cited = article.xpath("body//ref|back//ref")
    record = work(
        Origin.JATS,
        "",
        front_values(article, meta) | {"reference_count": len(cited) or None},
        cited=[Cited(cited_ids(reference), cited_title(reference)) for reference in cited],
    )
    if isinstance(record, BadRecord):
        raise UnreadableFile(record.cause)
    return replace(record, full_text=_full_text(article, meta, record.values.get("title", ""), folder))


def _full_text(article: Element, meta: Element, title: str, folder: Path) -> FullText | None:
    if not raw_text(article.find("body")):
        return None
    gallery, main = FolderGallery(folder), main_abstract(meta)
    writer = Writer(article, gallery, language_of(title, attribute(article, "lang")) or "")
    abstracts = sorted(meta.xpath("abstract|trans-abstract"), key=lambda abstract: abstract is not main)
    parts = abstracts + article.xpath("body|floats-group|floats-wrap") + article.findall("back")
    markdown = "\n\n".join(
        filter(
            None, (title and f"# {escaped(title)}", *(text for part in parts for text in writer.blocks(part)))
        )
    )
    images = {name: image for name, image in gallery.images.items() if name in markdown}
    return FullText(markdown, "web", images=images, unread_figures=tuple(gallery.unread))
