from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from core.models import BlockedTerm
from core.records import RecordAdmin
from search.models import EngineHour
from search.sources.web.calling.health import health_of

_HEADINGS = [
    *(_("engine"), _("state"), _("processes resting it"), _("answers"), _("failures")),
    *(_("milliseconds an answer"), _("last answer"), _("last failure")),
]


@admin.register(BlockedTerm)
class BlockedTermAdmin(admin.ModelAdmin[BlockedTerm]):
    list_display = ["term", "in_queries", "in_replies"]
    search_fields = ["term"]


@admin.register(EngineHour)
class EngineHealthAdmin(RecordAdmin):
    change_list_template = "admin/engine_health.html"
    list_display = ["engine", "hour", "process", "answers", "failures", "reason", "rests_until"]

    def changelist_view(
        self, request: HttpRequest, extra_context: dict[str, Any] | None = None
    ) -> HttpResponse:
        # Every command loads this module, and aiohttp would be a third of its start.
        from search.sources.web.calling.supervision import supervised_engines

        engines = health_of([engine.name for engine in supervised_engines()])
        context = {"title": _("Engine health"), "headings": _HEADINGS, "engines": engines}
        return super().changelist_view(request, context)
