from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from billing.ledger import discrepancies
from billing.models import Account, Entry
from core.commands import MigratedCommand


class Command(MigratedCommand):
    help = "Proves that every account's totals equal the sum of its ledger entries."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("action", choices=["check"])

    def handle(self, **_options: Any) -> None:
        accounts = list(Account.objects.values_list("pk", flat=True))
        if problems := [problem for account in accounts for problem in discrepancies(account)]:
            raise CommandError("\n".join(["The books do not balance.", *problems]))
        self.stdout.write(f"The books balance: {len(accounts)} accounts, {Entry.objects.count()} entries.")
