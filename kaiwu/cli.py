import os
import sys

from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line

_PROXY_VARIABLES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "PRIMP_PROXY")


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "kaiwu.settings")
    # KAIWU_PROXY is the one outbound proxy; some libraries would obey these instead.
    for name in [name for name in os.environ if name.upper() in _PROXY_VARIABLES]:
        del os.environ[name]
    try:
        # Django would swallow a wrong setting, and then report every command as unknown.
        __import__(os.environ["DJANGO_SETTINGS_MODULE"])
    except ImproperlyConfigured as error:
        sys.exit(f"kaiwu: {error}")
    execute_from_command_line(["kaiwu", *sys.argv[1:]])
