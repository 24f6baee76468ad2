from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from knowledge.crawling import admin as crawling  # noqa: F401  Django looks for an app's admin here.
from knowledge.models import Document

_SUMMARY = ("title", "organisation_id", "name", "page_url", "size", "updated_at")


@admin.register(Document)
class DocumentAdmin(admin.ModelAdmin[Document]):
    """Read-only, since a change must go through the store to reach the index and the storage count."""

    list_display = _SUMMARY
    fields = ["uid", *_SUMMARY, "created_at", "revision", "language", "published", "markdown"]
    search_fields = ["uid__exact", "title", "name", "page_url"]
    show_full_result_count = False
    ordering = ["-pk"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Document]:
        return super().get_queryset(request).defer("markdown", "text", "details")

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Document | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Document | None = None) -> bool:
        return False
