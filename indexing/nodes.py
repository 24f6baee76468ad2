"""Every node of an installation must use the same indexes. These are the parts that it claims for them."""

import shutil
from collections.abc import Iterator

from django.conf import settings
from django.db import connection

from core.nodes.parts import SharedPart, shared_register
from indexing.models import RemoteIndex
from indexing.shelf import index_folder

TEXT_KIND = "text-index"


def discard_text_indexes() -> None:
    """Make every text index be rebuilt. Vectors are kept, since a passage's vector is never stale."""
    RemoteIndex.objects.update(committed=None)
    for path in index_folder().glob("*/*/text-*"):
        shutil.rmtree(path)


def index_parts() -> Iterator[SharedPart]:
    """A node that takes one over discards its text indexes, which missed the last holder's changes."""
    register = shared_register()
    refusal = "another kind of text index. Set KAIWU_OPENSEARCH_URL for every node and command, or for none."
    kind = "opensearch" if settings.KAIWU_OPENSEARCH_URL else "embedded"
    yield SharedPart(TEXT_KIND, register, refusal, kind, discard_text_indexes)
    if connection.vendor == "sqlite":
        return
    refusal = "another kind of vector index. Set the same KAIWU_VECTORS on every node."
    yield SharedPart("vectors", register, refusal, settings.KAIWU_VECTORS)
    has_text, has_vectors = not settings.KAIWU_OPENSEARCH_URL, settings.KAIWU_VECTORS == "embedded"
    if held := " and ".join(["a text index"] * has_text + ["vectors"] * has_vectors):
        refusal = (
            f"{held} in another place. Set KAIWU_OPENSEARCH_URL and KAIWU_VECTORS=pgvector, or mount one shared "
            f"folder at {index_folder()} (`index` in KAIWU_DATA_DIR), on every node."
        )
        yield SharedPart(
            "index", register, refusal, index_folder(), discard_text_indexes if has_text else None
        )
