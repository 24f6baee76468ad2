"""The language model offers other ways to put a query."""

from collections.abc import Sequence

from inference.language_model import language_model
from retrieval.chinese import fold

_LONGEST = 200  # Characters. A longer text is taken to be prose, and not a query.
_SCHEMA = {
    "type": "object",
    "properties": {"queries": {"type": "array", "items": {"type": "string"}}},
    "required": ["queries"],
}


async def rewrites_of(instructions: str, known: Sequence[str]) -> list[str]:
    """Return new ways to put the first known query, or raise `ModelUnavailable`."""
    async with language_model() as model:
        reply = await model.json(instructions, known[0], _SCHEMA, max_tokens=200)
    return new_queries(reply.get("queries"), known)


def new_queries(offered: object, known: Sequence[str]) -> list[str]:
    """Return the usable queries among what a model offered, leaving out those that are known."""
    offered = offered if isinstance(offered, list) else []
    texts = {
        fold(text): text for text in (" ".join(item.split()) for item in offered if isinstance(item, str))
    }
    return [
        text for folded, text in texts.items() if 0 < len(text) <= _LONGEST and folded not in map(fold, known)
    ]
