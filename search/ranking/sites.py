"""A host's kind and region come from its ending, or from the lists in sites.toml."""

import tomllib
from functools import cache
from pathlib import Path

from search.domains import host_and_path

TIERS = ("official", "academic", "preprint", "press", "community", "unknown")
# Registries reserve these second-level labels under these country codes. Elsewhere anyone may hold them.
_RESERVED = {
    "official": {
        "gov": "tw hk mo cn sg my uk au in br za ph vn",
        "mil": "tw cn",
        "go": "jp kr th id",
        "govt": "nz",
    },
    "academic": {"edu": "tw hk mo cn sg my au", "ac": "cn uk jp kr nz in th"},
}
_REGION_OF_ENDING = {"uk": "GB", "taipei": "TW", "xn--kpry57d": "TW", "xn--j6w193g": "HK", "xn--fiqs8s": "CN"}


def tier_of(url: str) -> str:
    return _look_up(_tables()["tier"], url) or "unknown"


def is_financial(url: str) -> bool:
    return bool(_look_up(_tables()["finance"], url))


def region_of(url: str) -> str:
    ending = host_and_path(url)[0].rpartition(".")[2]
    return _REGION_OF_ENDING.get(ending) or (
        ending.upper() if len(ending) == 2 else _look_up(_tables()["region"], url)
    )


def _look_up(table: dict[str, str], url: str) -> str:
    """The most specific entry wins, so a newspaper's blog host is not the newspaper."""
    labels = host_and_path(url)[0].split(".")
    return next(filter(None, (table.get(".".join(labels[start:])) for start in range(len(labels)))), "")


@cache
def _tables() -> dict[str, dict[str, str]]:
    listed = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    tables = {
        name: {host: value for value, hosts in section.items() for host in hosts.split()}
        for name, section in listed.items()
    }
    for tier, labels in _RESERVED.items():
        tables["tier"] |= {
            f"{label}.{code}": tier for label, codes in labels.items() for code in codes.split()
        }
    return tables
