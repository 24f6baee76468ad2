from collections.abc import Callable, Sequence

from django.db.models import QuerySet

from core.batches import in_batches
from papers.models import Holding, Provider, StoredRecord
from papers.store.grouping import Member
from papers.store.linking import relink
from papers.store.tables import Tables
from papers.store.texts import delete_unused_figures, delete_unused_texts


class Remover:
    def __init__(self) -> None:
        self._tables = Tables()
        self._figures: set[str] = set()

    def records(self, numbers: Sequence[int]) -> int:
        """Delete them, whichever providers have them. Like the other methods, it returns how many went."""
        return self.release(Holding.objects.all(), numbers)

    def provider(self, provider: Provider) -> int:
        """A record that another provider has too stays."""
        holdings = Holding.objects.filter(provider_id=provider.pk)
        count = self.release(holdings, records_in(holdings))
        provider.delete()
        return count

    def unheld(self, identities: Sequence[str]) -> int:
        """Delete those of them that were imported before providers were recorded."""
        numbers = [each.number for each in self._tables.members("identity", identities)]
        return self.release(Holding.objects.none(), numbers)

    def release(
        self,
        holdings: QuerySet[Holding],
        numbers: Sequence[int],
        on_deleted: Callable[[Member], object] = lambda _record: None,
    ) -> int:
        """Drop these holdings of the records, and delete each record that then has none."""
        count = 0
        for step in in_batches(numbers):
            with self._tables.locked():
                holdings.filter(record_id__in=step).delete()
                held = set(records_in(Holding.objects.filter(record_id__in=step)))
                leaving = list(self._tables.members("id", [number for number in step if number not in held]))
                relink(self._tables, [], leaving)
                StoredRecord.objects.filter(pk__in=[each.number for each in leaving]).delete()
                texts = (each.body["text"][1] for each in leaving if "text" in each.body)
                self._figures |= delete_unused_texts(texts)
            count += len(leaving)
            for member in leaving:
                on_deleted(member)
        return count

    def finish(self) -> None:
        delete_unused_figures(self._figures)


def records_in(holdings: QuerySet[Holding]) -> list[int]:
    return sorted(holdings.values_list("record_id", flat=True))
