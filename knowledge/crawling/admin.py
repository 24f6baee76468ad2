from django.contrib import admin
from django.utils.translation import gettext_lazy as _

from billing.admin import RecordAdmin
from knowledge.crawling.models import Crawl


@admin.register(Crawl)
class CrawlAdmin(RecordAdmin):
    list_display = [
        *("created_at", "uid", "organisation_id", "url", "status", "stop_reason"),
        *("counts", "credits_spent", "size", "refresh_hours", "finished_at"),
    ]
    list_filter = ["status"]
    search_fields = ["uid__exact", "url"]
    search_help_text = _("Search by id or URL.")
