"""This module declares and checks the options of `kaiwu knowledge add`."""

import json
import os
from argparse import ArgumentParser, ArgumentTypeError
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.core.management import CommandError
from django.utils import translation

from core.commands import whole_number
from core.folders import shown
from extraction.files import known_encoding
from knowledge.filing import BadFiling, Filing, filing_of, typed_value


def declare(parser: ArgumentParser) -> None:
    parser.add_argument("action", choices=["add"])
    parser.add_argument("places", nargs="+", metavar="PATH_OR_URL")
    parser.add_argument("--owner", required=True, type=str.strip, metavar="EMAIL", help="made if need be")
    parser.add_argument("--encoding", type=_encoding, help="for text files too short to show their own")
    parser.add_argument("--replace", action="store_true", help="a document replaces its one namesake")
    parser.add_argument("--collection", metavar="NAME")
    parser.add_argument(
        "--metadata",
        action="append",
        type=_metadata,
        metavar="KEY=VALUE",
        help="repeated, or a JSON object",
    )
    parser.add_argument("--published", metavar="DATE")
    parser.add_argument("--sync", action="store_true", help="also removes what the folders no longer have")
    parser.add_argument("--force", action="store_true", help="with --sync, even if that is most of it")
    parser.add_argument(
        "--storage-megabytes", type=whole_number(1, 10**9), help="sets the organisation's limit"
    )


def filing_in(options: dict[str, Any]) -> Filing:
    given = options["metadata"]
    metadata = given and {key: value for each in given for key, value in each.items()}
    if options["collection"] == "":  # An unset shell variable must not send a private folder to the default.
        raise CommandError("--collection: a collection's name must not be empty.")
    try:
        return filing_of(options | {"metadata": metadata})
    except BadFiling as error:
        with translation.override("en"):
            raise CommandError(f"--{error.field}: {error.problem}") from None


def folders_to_follow(places: list[str], options: dict[str, Any]) -> list[Path]:
    if not options["sync"]:
        if options["force"]:
            raise CommandError("--force goes only with --sync.")
        return []
    folders = [os.path.expanduser(place) for place in places]  # noqa: PTH111 - as in `files_at`.
    for folder in folders:
        if not os.path.isdir(folder):  # noqa: PTH112
            raise CommandError(
                f"--sync takes only folders, and {shown(folder)} is not one. Nothing was changed."
            )
    return [Path(shown(os.path.realpath(folder))) for folder in folders]


def _metadata(typed: str) -> dict[str, object]:
    key, equals, text = typed.partition("=")
    if typed.lstrip().startswith("{"):
        with suppress(ValueError):
            return dict(json.loads(typed))
    elif equals:
        return {key: typed_value(text.strip())}
    raise ArgumentTypeError('takes KEY=VALUE, or a JSON object such as {"year": 2025}')


def _encoding(label: str) -> str:
    try:
        return known_encoding(label)
    except ValueError:
        raise ArgumentTypeError("takes an encoding such as utf-8, big5 or gb18030") from None
