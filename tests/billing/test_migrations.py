import json
import os
import subprocess
import sys

import pytest

# Every price differs from its default and from the others, and one is free.
EDITED = {
    "search_fast": 125,
    "search_basic": 0,
    "search_advanced": 3001,
    "answer": 1004,
    "verify": 1005,
    "paper_search": 1006,
    "page": 1007,
    "page_query": 1008,
    "render": 1009,
    "map": 1010,
    "document": 10**15,
}

UPGRADE = """
import json, sys
import django
django.setup()
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

released = [("billing", "0006_reversals_and_repeats")]
models = MigrationExecutor(connection).migrate(released).apps.get_model
prices = {f"price_{item}": price for item, price in json.loads(sys.argv[1]).items()}
for pk, plan in enumerate([{"name": "Edited", **prices}, {"name": "Untouched"}], 1):
    models("billing", "Account").objects.create(pk=pk, plan=models("billing", "Plan").objects.create(**plan))
executor = MigrationExecutor(connection)
executor.migrate(executor.loader.graph.leaf_nodes("billing"))

from billing.books import open_books
for pk in 1, 2:
    with open_books(account_id=pk) as books:
        print(json.dumps(dict(books.terms.prices)))
"""


@pytest.mark.end_to_end
@pytest.mark.parametrize("engine", ["sqlite", "postgresql"])
def test_prices_that_an_operator_edited_survive_the_upgrade(engine, tmp_path, request):
    url = request.getfixturevalue("postgres_server").new_database() if engine == "postgresql" else ""
    settings = {
        "DJANGO_SETTINGS_MODULE": "kaiwu.settings",
        "KAIWU_DATA_DIR": str(tmp_path),
        "KAIWU_DATABASE_URL": url,
    }
    command = [sys.executable, "-c", UPGRADE, json.dumps(EDITED)]
    run = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    edited, untouched = map(json.loads, run.stdout.splitlines())
    assert {item: edited[item] for item in EDITED} == EDITED
    assert (untouched["search_fast"], untouched["verify"], untouched["page"]) == (500, 2000, 1000)
