import gzip
import json
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit
from zlib import crc32

# Its licence, GPL-3.0, allows measuring with it but must not reach the model.
EVALUATION_ONLY = frozenset({"daniel-zh"})
FOLDS = 4
_REGISTRIES = frozenset({"ac", "co", "com", "edu", "gov", "net", "org"})


@dataclass(frozen=True)
class GoldPage:
    id: str
    set: str
    url: str
    lang: str
    kind: str
    html: str
    text: str
    title: str

    @property
    def may_train(self) -> bool:
        return self.set not in EVALUATION_ONLY

    @property
    def site(self) -> str:
        """A site is the name under the public suffix, so that `news.sina.com.cn` and `sina.com` are one."""
        labels = (urlsplit(self.url).hostname or self.id).split(".")
        labels = labels[:-1] or labels
        return labels[-2] if len(labels) > 1 and labels[-1] in _REGISTRIES else labels[-1]

    @property
    def fold(self) -> int:
        return crc32(self.site.encode()) % FOLDS


def load_pages(folder: Path) -> list[GoldPage]:
    pages: list[GoldPage] = []
    for path in sorted(folder.glob("*.jsonl.gz")):
        with gzip.open(path) as lines:
            rows = map(json.loads, lines)
            pages += [
                GoldPage(**{name: row.get(name) or "" for name in GoldPage.__annotations__}) for row in rows
            ]
    return pages
