"""This module stores full texts and their figures, each under the hash of its content."""

import re
from collections.abc import Iterable

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from papers.models import Key, Text
from papers.records import FullText
from papers.store.bodies import doc_id_of

_FIGURE = re.compile(rb"\]\(([0-9a-f]{64}\.\w+)\)")
_TEXTS_A_READ = 50


def image_path(name: str) -> str:
    return f"papers/{name[:2]}/{name}"


def save_text(text: FullText) -> None:
    for name, image in text.images.items():
        path = image_path(name)
        if default_storage.exists(path) and default_storage.size(path) != len(image):
            default_storage.delete(path)  # An import was killed while writing it.
        if not default_storage.exists(path):
            default_storage.save(path, ContentFile(image))
    row = Text(doc_id_of(text.markdown), text.source_type, text.page_starts, text.markdown.encode())
    Text.objects.bulk_create([row], ignore_conflicts=True)


def delete_unused_texts(doc_ids: Iterable[str]) -> set[str]:
    """Delete those that no record has any longer, and return the names of their figures."""
    figures = set()
    for doc_id in doc_ids:
        if not Key.objects.filter(key=f"text:{doc_id}").exists():
            unused = Text.objects.filter(pk=doc_id)
            figures |= _figures_in(unused.values_list("markdown", flat=True))
            unused.delete()
    return figures


def delete_unused_figures(names: set[str]) -> None:
    """This reads every text, since any may show the same picture. Call it once, after all deletions."""
    last, texts = "", Text.objects.order_by("pk").values_list("pk", "markdown")
    while names and (some := list(texts.filter(pk__gt=last)[:_TEXTS_A_READ])):
        names, last = names - _figures_in(markdown for _doc_id, markdown in some), some[-1][0]
    for name in names:
        default_storage.delete(image_path(name))


def _figures_in(texts: Iterable[bytes | memoryview]) -> set[str]:
    return {name.decode() for text in texts for name in _FIGURE.findall(bytes(text))}
