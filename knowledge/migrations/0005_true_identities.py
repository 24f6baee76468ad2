"""Takes the identity from every document whose identity was only a name.

Until now a file name, a title or a cited URL was hashed into `identity`, like a fetched URL or a full path.
The hash does not say which, so it is worked out from the other columns. In doubt a document loses its identity:
nothing can overwrite it then, and it regains one when its unchanged content is added again.
"""

import hashlib
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

import orjson
from django.db import migrations

from core.urls import page_key

ROWS_A_STEP = 200


def hashed(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def in_steps(rows: Any) -> Iterator[list[Any]]:
    last = 0
    while step := list(rows.filter(pk__gt=last).order_by("pk")[:ROWS_A_STEP]):
        yield step
        last = step[-1].pk


def is_row(document: Any) -> bool:
    return PurePosixPath(document.name.strip()).suffix.lower() in (".jsonl", ".ndjson")


def name_of(document: Any) -> str:
    if url := document.page_url:
        return f"url:{page_key(url)}#{url.partition('#')[2]}"
    return f"name:{document.name}" if document.name and not is_row(document) else f"title:{document.title}"


def is_from_the_command(document: Any) -> bool:
    """An upload's identity was its name; with its content, if two files of one call had that name."""
    name = f"name:{document.name}"
    as_uploaded = [name, *("\0".join((name, title, document.markdown)) for title in ("", document.title))]
    is_nameless_upload = document.name == "upload"
    return document.name.startswith("/") or not (
        is_nameless_upload or document.identity in map(hashed, as_uploaded)
    )


def was_fetched(document: Any, crawled: set[tuple[str, str]]) -> bool:
    """A typed text has no markup and no metadata. A page as bare as that is known only by its crawl."""
    is_typed = document.markdown == document.text and not (document.details or document.author or document.published)
    is_crawled = (document.uid, hashed(f"{document.title}\n{document.text}")) in crawled
    is_crawled |= (document.uid, hashed(f"None\n{document.text}")) in crawled  # It has no title of its own.
    return is_crawled or not is_typed


def keeps_identity(document: Any, crawled: set[tuple[str, str]]) -> bool:
    if document.name:
        return not is_row(document) and is_from_the_command(document)
    return bool(document.page_url) and was_fetched(document, crawled)


def link_results(pages: Any, documents: Any) -> None:
    """Results learn their documents, and lose the text of those that have been deleted."""
    for step in in_steps(pages.filter(details__has_key="document_id").only("details")):
        uids = [page.details["document_id"] for page in step]
        stored = set(documents.filter(uid__in=uids).values_list("uid", flat=True))
        for page, uid in zip(step, uids, strict=True):
            erased = {"content": "", "details": page.details | {"title": None, "deleted": True}}
            pages.filter(pk=page.pk).update(document_uid=uid, **({} if uid in stored else erased))


def sort_out_identities(apps: Any, editor: Any) -> None:
    documents, pages, saved = (
        apps.get_model("knowledge", name).objects.using(editor.connection.alias)
        for name in ("Document", "CrawlPage", "SavedPage")
    )
    link_results(pages, documents)
    crawled = set(pages.exclude(document_uid="").values_list("document_uid", "digest"))
    tracked = set(saved.values_list("document_uid", flat=True))
    update = "UPDATE knowledge_document SET identity = %s, name_key = %s, fingerprint = %s, source = name WHERE id = %s"
    for step in in_steps(documents.all()):
        values = []
        for each in step:
            identity = each.identity if keeps_identity(each, crawled) else None
            content = orjson.dumps([each.page_url, each.title, each.author, each.published, each.markdown])
            values.append((identity, hashed(name_of(each)), hashlib.sha256(content).hexdigest(), each.pk))
            if not identity and each.uid in tracked:  # Or its crawl would take the page for a deleted one.
                saved.filter(document_uid=each.uid).delete()
        with editor.connection.cursor() as cursor:
            cursor.executemany(update, values)


class Migration(migrations.Migration):
    dependencies = [("knowledge", "0004_identities_and_refreshes")]
    operations = [migrations.RunPython(sort_out_identities)]
