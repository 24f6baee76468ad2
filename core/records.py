"""These tables are read-only in admin, and stay quick however long they grow."""

from typing import Any

from django.contrib import admin
from django.contrib.admin.views.main import ChangeList
from django.db.models import Model
from django.http import HttpRequest

_BEFORE = "pk__lt"


class _NewestFirst(ChangeList):
    """This list pages by the last key seen, and counts nothing."""

    def get_results(self, request: HttpRequest) -> None:
        rows = list(self.queryset[: self.list_per_page + 1])
        self.result_list = rows[: self.list_per_page]
        self.result_count = self.full_result_count = len(self.result_list)
        self.show_full_result_count = self.show_admin_actions = self.can_show_all = self.multi_page = False
        self.older = rows[self.list_per_page :] and self.get_query_string({_BEFORE: rows[-2].pk})
        # The cursor is removed, so that a new search or filter starts from the top.
        self.params.pop(_BEFORE, None)
        self.newest = self.filter_params.pop(_BEFORE, None) and self.get_query_string()


class RecordAdmin(admin.ModelAdmin[Any]):
    change_list_template = "admin/records.html"
    list_per_page = 50
    ordering = ["-pk"]
    sortable_by = ()
    show_facets = admin.ShowFacets.NEVER
    actions = None

    def get_changelist(self, request: HttpRequest, **_options: Any) -> type[ChangeList]:
        return _NewestFirst

    def get_fields(self, request: HttpRequest, obj: Model | None = None) -> Any:
        return self.fields or self.list_display

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False
