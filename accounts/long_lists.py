"""These admin lists stay quick with millions of rows."""

from functools import cached_property
from typing import Any, cast

from django.contrib import admin
from django.core.paginator import Paginator
from django.db.models import Max, QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from accounts.models import User
from core.errors import fill

MOST_COUNTED = 10_000  # Rows, by judgement.
MOST_SCANNED = 50_000  # Rows searched for part of a value, by judgement.


class ShortCount(Paginator[Any]):
    """Rows beyond the count are reached by searching or filtering."""

    @cached_property
    def count(self) -> int:
        return cast(QuerySet[Any], self.object_list).order_by().values("pk")[:MOST_COUNTED].count()


class LongList(admin.ModelAdmin[Any]):
    paginator = ShortCount
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER
    ordering = ["-pk"]
    search_help_text = fill(
        _("A whole name or address is always found; part of one, only in the newest %(count)s rows."),
        count=f"{MOST_SCANNED:,}",
    )
    path_to_user = ""

    def get_search_results(self, request: HttpRequest, queryset: QuerySet[Any], search_term: str) -> Any:
        """Find a whole value by its index. No index finds part of a value, so look for that in the newest rows only."""
        if not (term := search_term.strip()):
            return queryset, False
        if self.path_to_user and (user := User.objects.filter(email=term.lower()).first()):
            return queryset.filter(**{self.path_to_user: user.pk}), False
        ids = self.model._base_manager.order_by().values("pk")
        newest = ids.filter(pk__gt=ids.aggregate(last=Max("pk", default=0))["last"] - MOST_SCANNED)
        in_part = super().get_search_results(request, newest, search_term)[0]
        whole = [
            ids.filter(**{f"{field}__in": {term, term.lower()}}) for field in self.get_search_fields(request)
        ]
        return queryset.filter(pk__in=in_part.union(*whole)), False
