from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from papers.management.commands import papers as command
from tests.support.papers import Scholar, empty_corpus


@pytest.fixture
def reader(kaiwu):
    return Scholar(kaiwu.customer(rate=100_000, credits=100_000))


@pytest.fixture
def scholar(reader):
    """With a corpus that is empty before and after."""
    empty_corpus()
    yield reader
    empty_corpus()


@pytest.fixture
def run(monkeypatch):
    """Runs `kaiwu papers` in this process, whose priority must stay as it is, and returns all that it said."""
    monkeypatch.setattr(command, "_give_way", lambda: None)
    monkeypatch.setattr(command, "indexing_meanwhile", lambda *_args, **_options: command.nullcontext())

    def run(*arguments, action="import"):
        said = StringIO()
        try:
            call_command("papers", action, *map(str, arguments), stdout=said, stderr=said)
        except CommandError as error:
            said.write(f"Failed: {error}")
        return said.getvalue()

    return run
