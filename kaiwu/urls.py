from allauth.account.decorators import reauthentication_required
from allauth.account.views import password_set
from allauth.socialaccount.providers import registry
from django.conf import settings
from django.contrib import admin
from django.urls import include, path, re_path
from django.utils.translation import gettext_lazy as _
from django.views.generic import RedirectView

from dashboard.account.entrances import admin_login, by_way_of_a_page
from dashboard.verification import ConfirmEmailView

admin.site.site_header = admin.site.site_title = _("Kaiwu admin")

urlpatterns = [
    path("", include("dashboard.urls")),
    # These stand in front of allauth's own. A user has one address, so there is no list to manage.
    re_path(r"^accounts/confirm-email/(?P<key>[-:\w]+)/$", ConfirmEmailView.as_view()),
    path("accounts/email/", RedirectView.as_view(pattern_name="account_page")),
    path("accounts/password/set/", reauthentication_required(password_set)),
    *(
        path(f"accounts/{each.id}/login/", by_way_of_a_page(each.get_package()))
        for each in registry.get_class_list()
    ),
    path("accounts/", include("allauth.urls")),
    path("admin/login/", admin_login),
    path("admin/password_change/", RedirectView.as_view(pattern_name="account_change_password")),
    path("admin/", admin.site.urls),
    path("favicon.ico", RedirectView.as_view(url=f"{settings.STATIC_URL}favicon.svg")),
]
