from hashlib import sha256
from typing import Any

import orjson

from retrieval.index.rows import DOCUMENT, PASSAGES, STORED, WORDS, Fields, Label, Row, Words

TURN = "_turn"  # This field has the turn of the writer that added the row.
# Lucene refuses a row that has a term of over 32,766 bytes, and a character takes up to four.
_LONGEST = 8000

_WORDS = {"type": "text", "analyzer": "spaces"}
_KINDS: dict[type, dict[str, Any]] = {
    int: {"type": "long", "ignore_malformed": True},
    float: {"type": "double", "ignore_malformed": True},
    str: {"type": "keyword", "doc_values": False},
    Label: {"type": "keyword"},
    Words: {**_WORDS, "norms": False},
}


def definition(fields: Fields) -> dict[str, Any]:
    """The number of shards is left to the operator's index templates."""
    analysis = {
        "tokenizer": {"spaces": {"type": "whitespace", "max_token_length": _LONGEST}},
        "analyzer": {"spaces": {"tokenizer": "spaces"}},
    }
    properties = {
        **{name: _KINDS[kind] for name, kind in fields.items()},
        **dict.fromkeys((DOCUMENT, PASSAGES, TURN), _KINDS[int]),
        WORDS: {**_WORDS, "index_options": "freqs"},
        STORED: {"type": "object", "enabled": False},
    }
    return {
        "settings": {"auto_expand_replicas": "0-1", "analysis": analysis},
        "mappings": {"dynamic": False, "_source": {"includes": [STORED]}, "properties": properties},
    }


def source_of(row: Row, fields: Fields, turn: int) -> bytes:
    source = row | {TURN: turn}
    if passages := row.get(PASSAGES):
        source[PASSAGES] = list(map(int, str(passages).split()))
    if len(written := orjson.dumps(source, bytes.decode)) <= _LONGEST:
        return written
    for name, values in row.items():
        if fields.get(name) in (str, Label):
            source[name] = list(map(bounded, values if isinstance(values, list | tuple) else [values]))
    return orjson.dumps(source, bytes.decode)


def bounded(value: Any) -> Any:
    """A long string keeps its start, and still equals only itself."""
    if isinstance(value, str) and len(value) > _LONGEST:
        return value[:_LONGEST] + sha256(value.encode()).hexdigest()
    return value
