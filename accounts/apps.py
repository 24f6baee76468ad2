from django.apps import AppConfig
from django.db.models.signals import pre_delete
from django.utils.translation import gettext_lazy as _


class AccountsConfig(AppConfig):
    name = "accounts"
    verbose_name = _("Users and keys")

    def ready(self) -> None:
        from accounts import deletion, free_credits

        # These are signals because admin deletes users and organisations too.
        pre_delete.connect(deletion.forget_address, sender="accounts.User")
        pre_delete.connect(free_credits.release, sender="accounts.Organisation")
