import os
import sys

from django.core.exceptions import ImproperlyConfigured
from django.core.management import ManagementUtility, get_commands, load_command_class

from core import __version__

_PROXY_VARIABLES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "PRIMP_PROXY")


class _Program(ManagementUtility):
    def main_help_text(self, commands_only: bool = False) -> str:
        """Describe Kaiwu's own commands. Django's help would hide them among thirty of its own, such as `flush`."""
        if commands_only:
            return super().main_help_text(commands_only)
        own = [
            f"  {name:<10} {load_command_class(app, name).help}"
            for name, app in sorted(get_commands().items())
            if not app.startswith(("django.", "allauth."))
        ]
        more = "`kaiwu COMMAND --help` gives a command's options. `kaiwu help --commands` lists Django's too."
        return "\n".join(["Usage: kaiwu COMMAND", "", *own, "", more])


def main() -> None:
    if sys.argv[1:] in (["--version"], ["version"]):  # Django would give its own.
        sys.stdout.write(f"Kaiwu {__version__}\n")
        return
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "kaiwu.settings")
    # KAIWU_PROXY is the one outbound proxy; some libraries would obey these instead.
    for name in [name for name in os.environ if name.upper() in _PROXY_VARIABLES]:
        del os.environ[name]
    try:
        # Django would swallow a wrong setting, and then report every command as unknown.
        __import__(os.environ["DJANGO_SETTINGS_MODULE"])
    except ImproperlyConfigured as error:
        sys.exit(f"kaiwu: {error}")
    _Program(["kaiwu", *sys.argv[1:]]).execute()
