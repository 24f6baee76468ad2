import os
import subprocess
import sys
from pathlib import Path

import pytest

PARTS = [
    "billing",
    "access/test_giving.py",
    "mcp/test_oauth.py",
    "search/research/test_privacy.py",
    "search/research/test_research.py::test_a_crash_after_any_step_charges_each_search_once",
    "accounts/test_teams.py",
    "accounts/test_free_credits.py::test_spellings_of_a_mailbox_that_start_at_one_moment_share_one_lot",
    "accounts/test_admin.py::test_a_whole_name_is_found_in_any_row_and_part_of_one_only_in_the_newest",
    "accounts/test_admin.py::test_someone_who_joins_while_the_last_member_is_deleted_keeps_the_organisation",
    "dashboard/keys/test_views.py::test_keys_in_a_line_of_rotations_share_one_cap",
]


@pytest.mark.distributed
def test_every_promise_of_billing_and_teams_holds_on_postgresql(postgres_server):
    run = subprocess.run(
        [
            sys.executable,
            "-m",
            "pytest",
            "-q",
            "-x",
            "-m",
            "not distributed",
            *(Path(__file__).parent / part for part in PARTS),
        ],
        env={**os.environ, "TEST_DATABASE_URL": postgres_server.new_database()},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout + run.stderr
