"""This build step compiles the translations, derives the Simplified guide, and puts the assets in the wheel."""

import re
import shutil
import tomllib
from pathlib import Path
from typing import Any

from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po
from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from opencc import OpenCC

_HAN = r"[\u3400-\u9fff]"
_NEEDS_A_SPACE = f"(?<=[A-Za-z])(?={_HAN})"  # A Mainland term may end in Latin letters.
_CODE = r"```.*?```|`[^`\n]+`"


class AssetsHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if self.target_name != "wheel":
            return
        for source in Path(self.root, "locale").rglob("*.po"):
            with source.open("rb") as po, source.with_suffix(".mo").open("wb") as mo:
                write_mo(mo, read_po(po))
        derive_simplified_guide(Path(self.root, "docs/guide"))
        if version != "editable":
            for asset in ("README.md", "docs", "locale", "static", "templates"):
                build_data["force_include"][asset] = f"kaiwu/{asset}"


def derive_simplified_guide(guide: Path) -> None:
    """Write `zh-Hans/` from `zh-Hant/`, leaving code and examples as they are."""
    source, target = guide / "zh-Hant", guide / "zh-Hans"
    terms = tomllib.loads((source / "mainland.toml").read_text("utf-8"))
    term = re.compile("|".join(map(re.escape, sorted(terms, key=len, reverse=True))))
    converter = OpenCC("tw2s")
    shutil.rmtree(target, ignore_errors=True)
    target.mkdir()
    for path in [*source.glob("*.md"), source / "reference.toml"]:
        untouched = "|".join([_CODE, *_examples(guide / path.name)])
        pieces = re.split(f"({untouched})", path.read_text("utf-8"), flags=re.DOTALL)
        reworded = (term.sub(lambda found: terms[found[0]], each) for each in pieces[::2])
        pieces[::2] = (re.sub(_NEEDS_A_SPACE, " ", converter.convert(each)) for each in reworded)
        (target / path.name).write_text("".join(pieces), "utf-8")


def _examples(english: Path) -> list[str]:
    """Return a pattern for each run of Chinese in an English page's prose. Its script may be the point."""
    prose = re.sub(_CODE, "", english.read_text("utf-8"), flags=re.DOTALL) if english.exists() else ""
    return [f"(?<!{_HAN}){run}(?!{_HAN})" for run in re.findall(f"{_HAN}+", prose)]
