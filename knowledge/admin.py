from django.contrib import admin
from django.db.models import Count, OuterRef, QuerySet, Subquery
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from core.records import RecordAdmin
from knowledge.crawling import admin as crawling  # noqa: F401  Django looks for an app's admin here.
from knowledge.models import Backlog, Change, Document, Unindexed

_SUMMARY = ("title", "organisation_id", "name", "page_url", "size", "updated_at")


@admin.register(Document)
class DocumentAdmin(RecordAdmin):
    """Documents are read-only here, since only `store` keeps the index and the storage count right."""

    list_display = _SUMMARY
    fields = ["uid", *_SUMMARY, "created_at", "revision", "language", "published", "markdown"]
    search_fields = ["uid"]
    search_help_text = _("Search by a document's id, or by an organisation's number.")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Document]:
        return super().get_queryset(request).defer("markdown", "text", "details")

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Document], search_term: str
    ) -> tuple[QuerySet[Document], bool]:
        if (term := search_term.strip()).isdecimal() and len(term) < 19:
            return queryset.filter(organisation_id=int(term)), False
        return queryset.filter(uid=term) if term else queryset, False


def _counted(rows: QuerySet[Change] | QuerySet[Unindexed]) -> Subquery:
    own = rows.filter(organisation_id=OuterRef("pk")).values("organisation_id")
    return Subquery(own.annotate(count=Count("pk")).values("count"))


class BehindFilter(admin.SimpleListFilter):
    title = _("indexing")
    parameter_name = "behind"

    def lookups(self, request: HttpRequest, model_admin: object) -> list[tuple[str, str]]:
        return [("yes", str(_("Behind")))]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Backlog]) -> QuerySet[Backlog]:
        return queryset.filter(pk__in=Change.objects.values("organisation_id")) if self.value() else queryset


@admin.register(Backlog)
class BacklogAdmin(RecordAdmin):
    list_display = ["organisation", "waiting", "unindexed", "stored", "size"]
    list_filter = [BehindFilter]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Backlog]:
        counts = {"changes": _counted(Change.objects.all()), "failures": _counted(Unindexed.objects.all())}
        backlogs: QuerySet[Backlog] = super().get_queryset(request).annotate(**counts)
        return backlogs

    @admin.display(description=_("organisation"))
    def organisation(self, backlog: Backlog) -> int:
        return backlog.pk

    @admin.display(description=_("changes waiting"))
    def waiting(self, backlog: Backlog) -> int:
        return vars(backlog)["changes"] or 0

    @admin.display(description=_("could not be indexed"))
    def unindexed(self, backlog: Backlog) -> int:
        return vars(backlog)["failures"] or 0

    @admin.display(description=_("documents"))
    def stored(self, backlog: Backlog) -> int:
        return backlog.documents

    @admin.display(description=_("bytes"))
    def size(self, backlog: Backlog) -> int:
        return backlog.bytes
