from typing import Any

from papers.formats.values import filled, line, mapping, number, plain

# "Deleted Author" and "unknown author", before and after the ids were renumbered.
PLACEHOLDERS = ("A9999999999", "A5317838346", "A4317838346")


def name_of(entity: object) -> str:
    return plain(mapping(entity).get("display_name"))


def topic(stated: dict[str, Any]) -> dict[str, Any]:
    """Return nothing if the topic has no name."""
    if not (name := line(stated.get("display_name"))):
        return {}
    found = filled({"display_name": name, "score": number(stated.get("score"))})
    for level in ("subfield", "field", "domain"):
        if name := line(mapping(stated.get(level)).get("display_name")):
            found[level] = {"display_name": name}
    return found
