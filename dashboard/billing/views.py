from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe

from accounts.limits import too_often
from accounts.models import MANAGERS, Membership
from billing import money
from billing.books import open_books
from billing.buying import codes, payments
from billing.buying.asking import ask_operator
from billing.models import Account, Pack, Purchase, PurchaseState
from core.errors import ApiError
from dashboard.access import for_members
from dashboard.billing.balance import figures, forecast
from dashboard.billing.forms import CodeForm, RequestForm
from dashboard.operations import caller_of
from dashboard.usage.labels import credits

_PURCHASES_SHOWN = 50  # The ledger has the older ones.
_CHECKOUTS_AN_HOUR = 20  # For each person, by judgement.
_SECONDS_BETWEEN_LOOKS = 2
_MOST_LOOKS = 15  # A buyer who is back before Stripe's webhook has the page reloaded this often.


@require_safe
@for_members()
def page(request: HttpRequest, membership: Membership) -> HttpResponseBase:
    return _page(request, membership, CodeForm(), RequestForm())


@require_POST
@for_members()
def redeem(request: HttpRequest, membership: Membership) -> HttpResponseBase:
    form = CodeForm(request.POST)
    if form.is_valid():
        try:
            caller_of(membership).require(None)
            messages.success(
                request, _redeemed(codes.redeem(membership.organisation_id, form.cleaned_data["code"]))
            )
            return redirect(f"{reverse('billing')}#main")  # Or it would keep the form's own fragment.
        except ApiError as error:
            form.add_error("code", str(error.message))
    return _page(request, membership, form, RequestForm())


@require_POST
@for_members(MANAGERS)
def buy(request: HttpRequest, membership: Membership) -> HttpResponseBase:
    pack = next((pack for pack in payments.packs_on_sale() if str(pack.pk) == request.POST.get("pack")), None)
    try:
        caller_of(membership).require(None)
        if not pack:
            raise ApiError("not_found", _("That pack is no longer on sale."))
        if too_often(request, "checkout", _CHECKOUTS_AN_HOUR, "h"):
            raise ApiError("rate_limited", _("Too many payments were started. Try again in an hour."))
        address = payments.begin(membership, pack)
    except ApiError as error:
        messages.error(request, str(error.message))
        return redirect("billing")
    # Our `form-action` policy would block a redirect to another host after a form.
    response = render(request, "dashboard/billing/leaving.html", {"url": address})
    response["Refresh"] = f"0; url={address}"
    return response


@require_POST
@for_members()
def ask(request: HttpRequest, membership: Membership) -> HttpResponseBase:
    form = RequestForm(request.POST)
    if not form.is_valid():
        return _page(request, membership, CodeForm(), form)
    ask_operator(membership, form.cleaned_data["message"])
    return redirect("billing")


def _redeemed(purchase: Purchase) -> str:
    if purchase.months:
        return _("The code is redeemed. You are on the plan %(plan)s.") % {"plan": purchase.name}
    return _("The code is redeemed. Credits added: %(credits)s.") % {"credits": credits(purchase.credits)}


def _page(request: HttpRequest, member: Membership, code: CodeForm, asking: RequestForm) -> HttpResponseBase:
    with open_books(organisation_id=member.organisation_id) as books:
        account = Account.objects.select_related("plan", "prepaid_plan").get(pk=books.account_id)
    purchases = account.purchases.exclude(state=PurchaseState.UNPAID).order_by("-pk")[:_PURCHASES_SHOWN]
    session_id = request.GET.get("checkout", "").replace("\0", "")
    returned_from = account.purchases.filter(session_id=session_id).first() if session_id else None
    prepaid = account.prepaid_plan if account.prepaid_until and account.prepaid_until > books.now else None
    context = {
        **figures(books),
        "account": account,
        "is_prepaid": bool(prepaid),
        "has_a_share_of_the_plan": prepaid and prepaid.monthly_credits > books.terms.monthly_credits,
        "forecast": forecast(books.totals, books.now, member.organisation.created_at),
        "packs": [(pack, _price(pack)) for pack in payments.packs_on_sale()],
        "may_buy": member.role in MANAGERS,
        "purchases": [(purchase, _price(purchase)) for purchase in purchases],
        "returned_from": returned_from,
        "asked": account.requests.filter(is_answered=False).first(),
        "code_form": code,
        "request_form": asking,
        "is_billing_page": True,
    }
    response = render(request, "dashboard/billing/page.html", context)
    if returned_from and returned_from.state == PurchaseState.UNPAID:
        _look_again(request, response)
    return response


def _look_again(request: HttpRequest, response: HttpResponseBase) -> None:
    if len(request.GET.getlist("again")) < _MOST_LOOKS:
        response["Refresh"] = f"{_SECONDS_BETWEEN_LOOKS}; url={request.get_full_path()}&again"


def _price(sold: Pack | Purchase) -> str:
    return money.shown(sold.price, sold.currency) if sold.price else ""
