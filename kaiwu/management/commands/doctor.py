import textwrap
from typing import Any

from django.core.management import BaseCommand, CommandError

from kaiwu.doctor import Caution, Checks, Fault, engines, indexes, installation, mended_by, services, storage


class Command(BaseCommand):
    help = "Checks each configured part, and says how to mend it. Exits with 1 if one is broken."
    requires_system_checks = []

    def handle(self, **_options: Any) -> None:
        faults = self._run(installation.checks()) | self._run(storage.checks())
        if "database" not in faults:
            faults |= self._run(storage.checks_with_the_database())
        if "database" not in faults or isinstance(faults["database"], Caution):
            faults |= self._run(indexes.checks())
        faults |= self._run(engines.checks()) | self._run(services.checks())
        if broken := [part for part, fault in faults.items() if not isinstance(fault, Caution)]:
            raise CommandError(f"To be mended: {', '.join(broken)}.")

    def _run(self, checks: Checks) -> dict[str, Fault]:
        faults = {}
        for part, check in checks:
            try:
                with mended_by("Mend the parts above, and run `kaiwu doctor` again."):
                    self.stdout.write(f"ok    {part}: {check()}")
            except Fault as fault:
                faults[part] = fault
                self.stdout.write(
                    f"{'note' if isinstance(fault, Caution) else 'FAIL'}  {part}: {fault.problem}"
                )
                self.stdout.write(textwrap.indent(fault.remedy, " " * 6))
        return faults
