from django.conf import settings

from indexing import opensearch, pgvector
from kaiwu.doctor import Caution, Checks, Fault, mended_by

_NEARLY_FULL = 0.9  # The share of a limit at which the doctor warns.
_LIMIT = "cluster.max_shards_per_node"


def checks() -> Checks:
    if settings.KAIWU_OPENSEARCH_URL:
        yield "opensearch", _opensearch
    if settings.KAIWU_VECTORS == "pgvector":
        yield "pgvector", _pgvector


def _opensearch() -> str:
    with mended_by("Check KAIWU_OPENSEARCH_URL and its login, and that OpenSearch is running."):
        ask = opensearch.client().ask
        version, health = ask("GET", "/")["version"]["number"], ask("GET", "/_cluster/health?level=indices")
        chosen = ask("GET", "/_cluster/settings?include_defaults=true&flat_settings=true")
    ours = {
        about["status"] for name, about in health["indices"].items() if name.startswith(opensearch.prefix())
    }
    if "red" in ours:
        raise Fault("An index has no live copy.", "Bring its node back, or run `kaiwu reindex`.")
    nodes, used = health["number_of_data_nodes"], health["active_shards"] + health["unassigned_shards"]
    room = nodes * int((chosen["defaults"] | chosen["persistent"] | chosen["transient"])[_LIMIT])
    if used > _NEARLY_FULL * room:
        raise (Fault if used >= room - 1 else Caution)(
            f"{used:,} of {room:,} shards are used, and each organisation with documents needs an index.",
            f"Add a data node, or raise {_LIMIT}.",
        )
    return f"OpenSearch {version}; data nodes: {nodes}; shards: {used:,} of {room:,}; ours start {opensearch.prefix()}"


def _pgvector() -> str:
    try:
        return f"version {pgvector.enable()}"
    except pgvector.PgvectorMissing as error:
        raise Fault("The extension cannot be used.", str(error)) from None
