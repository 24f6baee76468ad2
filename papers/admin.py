from django.contrib import admin
from django.http import HttpRequest

from papers.models import Import


@admin.register(Import)
class ImportAdmin(admin.ModelAdmin[Import]):
    """Deleting a row makes the next import start that source from the beginning."""

    list_display = fields = readonly_fields = ("source", "items", "bad", "is_finished", "updated_at")
    show_full_result_count = False

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Import | None = None) -> bool:
        return False
