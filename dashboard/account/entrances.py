from allauth.account.decorators import secure_admin_login
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.module_loading import import_string

from dashboard.access import View


@secure_admin_login  # type: ignore[untyped-decorator]
def admin_login(request: HttpRequest) -> HttpResponse:
    """Admin's own form would let any staff user try others' passwords, with no limit and no second factor."""
    return redirect("admin:index")


def by_way_of_a_page(provider_package: str) -> View:
    """Leave for the provider from a page. Our `form-action` policy would block its redirects after a form."""
    start: View = import_string(f"{provider_package}.views.oauth2_login")

    def view(request: HttpRequest) -> HttpResponseBase:
        response = start(request)
        if request.method != "POST" or "Location" not in response:
            return response
        page = render(request, "socialaccount/leaving.html", {"url": response["Location"]})
        page["Refresh"] = f"0; url={response['Location']}"
        return page

    return view
