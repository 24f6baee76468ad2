from typing import Any

from django.conf import settings
from django.contrib import admin, messages
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from billing import money
from billing.buying import codes
from billing.models import Code, CodeBatch, CreditRequest, Pack, Purchase
from billing.units import as_credits
from core.records import RecordAdmin


@admin.register(Pack)
class PackAdmin(admin.ModelAdmin[Pack]):
    list_display = ["name", "size", "cost", "is_on_sale"]

    @admin.display(description=_("credits"))
    def size(self, pack: Pack) -> float:
        return as_credits(pack.credits)

    @admin.display(description=_("price"))
    def cost(self, pack: Pack) -> str:
        return money.shown(pack.price, pack.currency)

    def save_model(self, request: HttpRequest, obj: Pack, form: Any, change: bool) -> None:
        obj.save()
        if not settings.KAIWU_STRIPE_SECRET_KEY:
            self.message_user(
                request, _("No pack is sold until KAIWU_STRIPE_SECRET_KEY is set."), messages.WARNING
            )


@admin.register(CodeBatch)
class CodeBatchAdmin(admin.ModelAdmin[CodeBatch]):
    list_display = ["__str__", "size", "plan", "months", "count", "redeemed", "last_day", "state"]
    list_select_related = ["plan"]
    search_fields = ["name"]

    @admin.display(description=_("credits"))
    def size(self, batch: CodeBatch) -> float | None:
        return batch.credits and as_credits(batch.credits)

    @admin.display(description=_("Redeemed"))
    def redeemed(self, batch: Any) -> int:
        return int(batch.redeemed)

    @admin.display(description=_("state"))
    def state(self, batch: CodeBatch) -> str | None:
        """As a boolean, this would put a red cross beside every batch that works."""
        return str(_("withdrawn")) if batch.is_withdrawn else None

    def get_queryset(self, request: HttpRequest) -> QuerySet[CodeBatch]:
        return super().get_queryset(request).annotate(redeemed=Count("codes__account"))

    def get_fieldsets(self, request: HttpRequest, obj: CodeBatch | None = None) -> Any:
        if obj:
            terms = self.get_readonly_fields(request, obj)
            return [(None, {"fields": ["name", *terms, "last_day", "is_withdrawn"]})]
        choice = _("Give either credits, or a plan and its months.")
        return [
            (None, {"fields": ["name", "count", "last_day"]}),
            (_("What each code gives"), {"fields": ["credits", "plan", "months"], "description": choice}),
        ]

    def get_readonly_fields(self, request: HttpRequest, obj: CodeBatch | None = None) -> list[str]:
        return ["count", "size", "plan", "months"] if obj else []

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **options: Any) -> Any:
        form = super().get_form(request, obj, change, **options)
        if obj and "name" in form.base_fields:
            form.base_fields["name"].required = False  # The command makes batches with no name.
        return form

    def has_delete_permission(self, request: HttpRequest, obj: CodeBatch | None = None) -> bool:
        return False

    def save_model(self, request: HttpRequest, obj: CodeBatch, form: Any, change: bool) -> None:
        if change:
            obj.save()
        else:
            vars(request)["new_codes"] = codes.make(obj)

    def response_add(
        self, request: HttpRequest, obj: CodeBatch, post_url_continue: Any = None
    ) -> HttpResponse:
        """Show the codes in this very reply, since nothing may store them for a redirect."""
        super().response_add(request, obj, post_url_continue)
        context = {"title": obj.name, "codes": vars(request)["new_codes"]}
        return TemplateResponse(
            request, "admin/new_codes.html", self.admin_site.each_context(request) | context
        )


@admin.register(Code)
class CodeAdmin(RecordAdmin):
    list_display = ["ending", "batch", "account"]
    list_select_related = ["batch", "account__organisation"]
    search_fields = ["ending"]
    search_help_text = _("Search by a code's last four characters.")


@admin.register(Purchase)
class PurchaseAdmin(RecordAdmin):
    list_display = ["created_at", "account", "name", "size", "length", "cost", "state", "payment_id"]
    list_filter = ["state"]
    list_select_related = ["account__organisation"]
    search_fields = ["payment_id__exact", "account__organisation__name"]

    @admin.display(description=_("credits"))
    def size(self, purchase: Purchase) -> float | None:
        return None if purchase.months else as_credits(purchase.credited)

    @admin.display(description=_("months"))
    def length(self, purchase: Purchase) -> int | None:
        return purchase.months or None

    @admin.display(description=_("price"))
    def cost(self, purchase: Purchase) -> str | None:
        return money.shown(purchase.price, purchase.currency) if purchase.price else None


@admin.register(CreditRequest)
class CreditRequestAdmin(admin.ModelAdmin[CreditRequest]):
    readonly_fields = ["created_at", "its_account", "user", "message"]
    fields = [*readonly_fields, "is_answered"]
    list_display = ["created_at", "its_account", "message", "is_answered", "user"]
    list_filter = ["is_answered"]
    list_select_related = ["account__organisation", "user"]
    ordering = ["is_answered", "-pk"]

    @admin.display(description=_("account"))
    def its_account(self, asked: CreditRequest) -> str:
        page = reverse("admin:billing_account_change", args=[asked.account_id])
        return format_html('<a href="{}">{}</a>', page, asked.account)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False
