"""What users can set, call or be told is documented and translated."""

import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from babel.messages.pofile import read_po

from billing.prices import Billable
from billing.units import as_credits
from core.errors import STATUS_OF_CODE
from extraction.failures import MESSAGES
from extraction.serializers import ExtractRequestSerializer
from mcp.tools import TOOLS
from papers.api.meta_request import MetaSearchSerializer
from papers.api.requests import AgenticSearchSerializer
from search.api.serializers import SearchRequestSerializer

ROOT = Path(__file__).parents[1]
DOCS = "\n".join(page.read_text() for page in ROOT.glob("docs/**/*.md"))


@pytest.mark.parametrize(
    "names",
    [
        re.findall(r'"(KAIWU_\w+)"', "".join(map(Path.read_text, ROOT.glob("kaiwu/settings*.py")))),
        [*STATUS_OF_CODE, *MESSAGES],
        [*SearchRequestSerializer().fields, *ExtractRequestSerializer().fields],
        [name for each in (MetaSearchSerializer, AgenticSearchSerializer) for name in each().fields],
        list(TOOLS),
        [f"kaiwu {command.stem}" for command in ROOT.glob("*/management/commands/[a-z]*.py")],
    ],
    ids=["settings", "error codes", "request fields", "paper fields", "tools", "commands"],
)
def test_every_public_name_is_documented(names):
    assert names
    assert [name for name in names if not re.search(rf"`{name}\b", DOCS)] == []


def test_every_price_is_documented_as_the_default_plan_has_it():
    table = re.findall(r"^\| `(\w+)` \|.*?\| \+?([\d.]+)", (ROOT / "docs/guide/billing.md").read_text(), re.M)
    assert dict(table) == {work: str(as_credits(work.default_price)) for work in Billable}


def test_links_between_pages_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]:
        for target in re.findall(r"\]\(([\w/.-]+\.(?:md|png)|LICENSE)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


@pytest.mark.skipif(not shutil.which("xgettext"), reason="needs gettext")
def test_every_message_is_translated(tmp_path):
    packages = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["root_packages"]
    for folder in [*packages, "templates", "locale"]:
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__"))
    extract = [sys.executable, "-I", "-m", "django", "makemessages", "--all", "-e", "py,html,txt"]
    subprocess.run(
        extract, cwd=tmp_path, env={"PATH": str(Path(shutil.which("xgettext")).parent)}, check=True
    )
    for language in ("zh_Hant", "zh_Hans"):
        with (tmp_path / f"locale/{language}/LC_MESSAGES/django.po").open("rb") as po:
            assert [m.id for m in read_po(po) if m.id and (m.fuzzy or not m.string)] == []
