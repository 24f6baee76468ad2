import shutil
from importlib.util import find_spec

from django.conf import settings
from django.utils.translation import gettext_lazy as _

from core.errors import ApiError

_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
_NO_PLAYWRIGHT = _(
    "extract_depth advanced needs Playwright and Chromium. The operator can install Chromium, and then "
    "start Kaiwu with `make run EXTRAS=browser` or install the package's `browser` extra."
)
_NO_CHROMIUM = _(
    "extract_depth advanced needs Chromium. The operator can install it, as with `apt install chromium`, "
    "or set KAIWU_CHROMIUM to the program's path."
)


def chromium_path() -> str | None:
    names = [settings.KAIWU_CHROMIUM] if settings.KAIWU_CHROMIUM else _NAMES
    return next(filter(None, map(shutil.which, names)), None)


def browser_available() -> bool:
    """Tell whether Playwright and Chromium are installed, without starting either."""
    return bool(find_spec("playwright") and chromium_path())


def require_browser() -> None:
    if not browser_available():
        raise ApiError("not_configured", _NO_CHROMIUM if find_spec("playwright") else _NO_PLAYWRIGHT)
