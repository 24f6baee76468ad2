import os
import subprocess
import sys

import pytest

UPGRADE = """
import django
django.setup()
from django.core.management import call_command
from django.db import connection

call_command("migrate", "accounts", "0001", verbosity=0)
call_command("migrate", "account", verbosity=0)
for statement in (
    "INSERT INTO accounts_user (id, password, is_superuser, email, is_active, is_staff, date_joined)"
    " VALUES (1, '', 0, 'old@example.com', 1, 0, '2026-01-01')",
    "INSERT INTO account_emailaddress (user_id, email, verified, [primary]) VALUES (1, 'old@example.com', 1, 1)",
    "INSERT INTO accounts_organisation (id, name, suspended, created_at)"
    " VALUES (1, 'one', 0, '2026-01-01'), (2, 'two', 0, '2026-01-01')",
    "INSERT INTO accounts_membership (user_id, organisation_id, role, created_at)"
    " VALUES (1, 1, 'owner', '2026-01-01'), (1, 2, 'owner', '2026-01-01')",
):
    connection.cursor().execute(statement)
call_command("migrate", verbosity=0)

from accounts import teams
from accounts.models import User
from billing.ledger import balance_of

made = teams.make(User.objects.get(), "three")
tagged = teams.make(User.objects.create_user("old+new@example.com"), "four")
print(*(balance_of(pk).monthly_credits for pk in (1, 2, made.pk, tagged.pk)))
"""


@pytest.mark.end_to_end
def test_existing_organisations_keep_their_credits_and_their_owners_gain_no_more(tmp_path):
    settings = {
        "DJANGO_SETTINGS_MODULE": "kaiwu.settings",
        "KAIWU_DATA_DIR": str(tmp_path),
        "KAIWU_DATABASE_URL": "",
    }
    run = subprocess.run(
        [sys.executable, "-c", UPGRADE], env=os.environ | settings, capture_output=True, text=True
    )
    assert run.stdout.split() == ["1000", "1000", "0", "0"], run.stderr
