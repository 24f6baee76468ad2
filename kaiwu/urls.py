"""Pages. The API's paths are in `api_urls.py`."""

from allauth.account.decorators import secure_admin_login
from django.conf import settings
from django.contrib import admin
from django.urls import include, path, re_path
from django.utils.translation import gettext_lazy as _
from django.views.generic import RedirectView

from dashboard.verification import ConfirmEmailView

admin.site.login = secure_admin_login(admin.site.login)  # type: ignore[method-assign]
admin.site.site_header = admin.site.site_title = _("Kaiwu admin")

urlpatterns = [
    path("", include("dashboard.urls")),
    # These two stand in front of allauth's own. A user has one address, so there is no list to manage.
    re_path(r"^accounts/confirm-email/(?P<key>[-:\w]+)/$", ConfirmEmailView.as_view()),
    path("accounts/email/", RedirectView.as_view(pattern_name="dashboard")),
    path("accounts/", include("allauth.urls")),
    path("admin/", admin.site.urls),
    path("favicon.ico", RedirectView.as_view(url=f"{settings.STATIC_URL}favicon.svg")),
]
