from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class PapersConfig(AppConfig):
    name = "papers"
    verbose_name = _("papers")

    def ready(self) -> None:
        from core.commands import migrated
        from papers.store.upgrading import finish_upgrade

        migrated.connect(finish_upgrade)
