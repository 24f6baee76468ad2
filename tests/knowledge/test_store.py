import random

import pytest

from extraction.document import Document, Image
from knowledge import models, store
from knowledge.drafts import Draft

pytestmark = pytest.mark.usefixtures("database")


def text(title, body):
    return Document(title, None, None, None, body, body)


def test_a_document_comes_back_as_it_went_in(alice):
    images = (Image("https://a.test/a.png", None),)
    page = Document(
        "茶",
        "陸羽",
        "zh-Hant",
        "2024-05-20",
        "# 茶",
        "茶",
        "https://a.test/",
        None,
        images,
        markdown_page_starts=(0, 2),
        text_page_starts=(0, 1),
    )
    [saved] = store.save_many(
        alice.organisation.pk, [Draft.of_page(page, "https://a.test/")], storage_megabytes=1
    )
    assert models.Document.objects.get(pk=saved.document.pk).as_extracted() == page


def test_the_storage_count_is_the_sum_of_the_documents_and_within_the_limit(alice):
    chance, organisation, expected = random.Random(6), alice.organisation.pk, {}
    mine = models.Document.objects.filter(organisation_id=organisation)
    refusals = 0
    for _ in range(40):
        drafts = [
            Draft(text(title, "x " * chance.choice([1, 150_000])), key=title)
            for title in chance.choices("abcdef", k=3)
        ]
        for draft, outcome in zip(
            drafts, store.save_many(organisation, drafts, storage_megabytes=1), strict=True
        ):
            if isinstance(outcome, store.Saved):
                expected[draft.title] = len(draft.document.text)
            refusals += isinstance(outcome, store.StorageFull)
        gone = chance.choice("abcdefghijkl")
        uids = mine.filter(title=gone).values_list("uid", flat=True)
        assert store.delete(organisation, uids) == bool(expected.pop(gone, None))
        storage, rows = store.storage_of(organisation), list(mine.all())
        assert {row.title: len(row.text) for row in rows} == expected
        assert storage.documents == len(rows)
        assert storage.bytes == sum(row.size for row in rows) <= store.MEGABYTE
    assert refusals
    store.delete_all(organisation)
