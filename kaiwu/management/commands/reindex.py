from typing import Any

from django.core.management import CommandError
from tqdm import tqdm

from core.commands import MigratedCommand
from knowledge.indexing.changes import make_searchable, rebuild
from knowledge.indexing.files import indexed_organisations
from knowledge.models import Document
from retrieval.index.text import WriterBusy


class Command(MigratedCommand):
    help = "Rebuilds the indexes from the database. Searches go on meanwhile."

    def handle(self, **_options: Any) -> None:
        owners = Document.objects.values_list("organisation_id", flat=True).distinct()
        total = Document.objects.count()
        try:
            with tqdm(total=total, unit="document", disable=None) as bar:
                for organisation_id in sorted({*owners, *indexed_organisations()}):
                    rebuild(organisation_id, bar.update)
        except WriterBusy:
            raise CommandError("Another process took over an index. Run kaiwu reindex again.") from None
        make_searchable()
        self.stdout.write(f"Documents indexed: {total:,}. The server fills in any vectors that are missing.")
