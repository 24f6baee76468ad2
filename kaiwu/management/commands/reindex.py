import math
from typing import Any

from django.core.management import CommandError
from tqdm import tqdm

from indexing.changes import catch_up, rebuild
from indexing.commands import NodeCommand
from kaiwu.shelves import KINDS
from retrieval.index.failures import IndexUnavailable
from retrieval.index.text import WriterBusy


class Command(NodeCommand):
    help = "Rebuilds the indexes from the database. Searches go on meanwhile."

    def handle(self, **_options: Any) -> None:
        shelves = [shelf for kind in KINDS for shelf in kind.every()]
        total = sum(shelf.documents().count() for shelf in shelves)
        try:
            with tqdm(total=total, unit="document", disable=None) as bar:
                for shelf in shelves:
                    rebuild(shelf, bar.update)
        except WriterBusy:
            raise CommandError("Another process took over an index. Run kaiwu reindex again.") from None
        except IndexUnavailable as error:
            raise CommandError(f"{error} Run kaiwu reindex again once it is mended.") from None
        catch_up(shelves, math.inf)
        self.stdout.write(f"Documents indexed: {total:,}. The server fills in any vectors that are missing.")
