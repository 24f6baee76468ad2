"""What `kaiwu` says about itself."""

import os
import re
from pathlib import Path

from core import __version__
from kaiwu.cli import main

ROOT = Path(__file__).parents[2]


def printed(monkeypatch, capsys, *arguments):
    monkeypatch.setattr("sys.argv", ["kaiwu", *arguments])
    monkeypatch.setattr(os, "environ", dict(os.environ))
    monkeypatch.setattr("django.setup", lambda: None)  # It would configure the logging of other tests anew.
    main()
    return capsys.readouterr().out


def test_the_help_describes_each_of_kaiwus_commands_and_no_other(monkeypatch, capsys):
    described = re.findall(r"^  (\w+) +\S", printed(monkeypatch, capsys, "--help"), re.MULTILINE)
    assert described == sorted(command.stem for command in ROOT.glob("*/management/commands/[a-z]*.py"))


def test_the_version_is_kaiwus(monkeypatch, capsys):
    assert printed(monkeypatch, capsys, "--version") == f"Kaiwu {__version__}\n"
