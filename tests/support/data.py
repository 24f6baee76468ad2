"""The evaluation data, which is kept beside the checkout because its licences keep it out."""

import gzip
import json
import os
from pathlib import Path
from typing import Any

import pytest

SHARED = Path(os.environ.get("TEST_SHARED_DIR") or Path(__file__).resolve().parents[3] / "shared")

needs_shared = pytest.mark.skipif(
    not (SHARED / "data").is_dir(), reason="needs the evaluation data in ../shared or TEST_SHARED_DIR"
)


def rows(relative_path: str | Path) -> list[dict[str, Any]]:
    """A gzip JSON Lines file under `SHARED`, such as `data/retrieval/drcd/corpus.jsonl.gz`."""
    with gzip.open(SHARED / relative_path) as lines:
        return [json.loads(line) for line in lines]
