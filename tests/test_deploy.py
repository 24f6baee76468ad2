"""What can be checked of `deploy/` without a Docker engine."""

import re
from pathlib import Path

import pytest
import yaml
from django.core.management import load_command_class

from search.sources.web.engines.searxng_config import parse_sources
from tests.support.engines import source
from tests.support.process import KaiwuProcess, free_port

DEPLOY = Path(__file__).parents[1] / "deploy"
# As Compose fills it in when only the required variables are set.
_FILLED = re.sub(
    r"\$\{\w+(?::-([^}]*)|:\?[^}]*)?\}",
    lambda found: found[1] or "secret",
    (DEPLOY / "compose.yaml").read_text(),
)
SERVICES = yaml.safe_load(_FILLED)["services"]


@pytest.mark.end_to_end
def test_kaiwu_takes_the_settings_and_commands_that_compose_gives_it():
    host = re.compile(rf"(?<=[/@])({'|'.join(SERVICES)})(:\d+)?")
    settings = {
        name: host.sub(f"127.0.0.1:{free_port()}", url)
        for name, url in SERVICES["web"]["environment"].items()
    }
    assert sum("127.0.0.1" in url for url in settings.values()) == 3
    checked = KaiwuProcess(**settings).command("check")
    assert checked.returncode == 0, checked.stderr
    for name, *arguments in (SERVICES["web"]["command"], SERVICES["worker"]["command"]):
        load_command_class("kaiwu", name).create_parser("kaiwu", name).parse_args(arguments)


def test_searxng_is_pinned_and_keeps_web_news_and_image_engines_that_kaiwu_would_use():
    assert re.fullmatch(r".*:\d{4}\.\d+\.\d+-[0-9a-f]{9}", SERVICES["searxng"]["image"])
    settings = yaml.safe_load((DEPLOY / "searxng/settings.yml").read_text())
    kept = settings["use_default_settings"]["engines"]["keep_only"]
    # SearXNG would take a name that was not kept for a new engine with no module.
    assert {engine["name"] for engine in settings["engines"]} <= set(kept)
    assert [each.name for each in parse_sources({"engines": list(map(source, kept))})] == kept
    assert min(sum(kind in name for name in kept) for kind in ("news", "images")) > 1


def test_searxng_answers_json_without_a_limit_and_only_kaiwu_is_published():
    settings = yaml.safe_load((DEPLOY / "searxng/settings.yml").read_text())
    assert ("json" in settings["search"]["formats"], settings["server"]["limiter"]) == (True, False)
    assert int(SERVICES["searxng"]["environment"]["GRANIAN_BLOCKING_THREADS"]) > 4
    assert [name for name, service in SERVICES.items() if "ports" in service] == ["web"]
