import asyncio
from importlib import metadata
from importlib.util import find_spec
from io import BytesIO
from pathlib import Path

from django.conf import settings
from PIL import Image, ImageDraw

from core import __version__
from extraction.browser.installation import browser_available, chromium_path
from extraction.ocr.installation import ocr_installed
from extraction.ocr.reading import read_scanned_page
from inference.neural import local_models_in_use
from kaiwu.doctor import Caution, Checks, Fault, mended_by


def checks() -> Checks:
    yield "package", _package
    if local_models_in_use():
        yield "local models", _local_models
    if settings.KAIWU_CHROMIUM or find_spec("playwright"):
        yield "browser", _browser
    if settings.KAIWU_OCR:
        yield "OCR", _ocr
    if settings.KAIWU_PUBLIC_URL:
        yield "public address", _public_address


def _package() -> str:
    ours, found = Path(__file__).parents[2] / "mcp", find_spec("mcp")
    is_hidden = not (found and found.origin and Path(found.origin).parent.samefile(ours))
    if is_hidden or any(metadata.distributions(name="mcp")):
        raise Fault(
            "The official `mcp` package is in this environment, and Kaiwu has a package of the same name.",
            "Install Kaiwu afresh in an environment of its own (pipx, uv tool or a venv), and MCP clients in another.",
        )
    if not any(settings.LOCALE_PATHS[0].glob("*/LC_MESSAGES/django.mo")):
        raise Fault("The translations are not compiled.", "Install the package, as with `make install`.")
    return f"Kaiwu {__version__}"


def _local_models() -> str:
    folder = settings.KAIWU_MODELS_DIR
    if missing := [
        model.repository for model in local_models_in_use() if not model.folder_in(folder).exists()
    ]:
        raise Caution(
            f"Not yet prepared: {', '.join(missing)}.", "Run `kaiwu models`. Search works meanwhile."
        )
    return f"in {folder}"


def _browser() -> str:
    if not browser_available():
        raise (Fault if settings.KAIWU_CHROMIUM else Caution)(
            "Pages that need a browser cannot be read.",
            "Install Chromium and the `browser` extra. KAIWU_CHROMIUM names the program if it is not on PATH.",
        )
    return str(chromium_path())


def _ocr() -> str:
    if not ocr_installed():
        raise Caution(
            "Scanned pages and pictures cannot be read.",
            "Install the `ocr` extra, as with `make run EXTRAS=ocr`.",
        )
    picture = BytesIO()
    sheet = Image.new("L", (240, 60), "white")
    ImageDraw.Draw(sheet).text((10, 10), "Kaiwu", font_size=32)
    sheet.save(picture, "PNG")
    with mended_by("Install the `ocr` extra again, and leave 1 GB of memory free for it."):
        read = asyncio.run(read_scanned_page(picture.getvalue(), 1, organisation_id=0))
        if read.text != "Kaiwu":
            raise ValueError(f"it read {read.text!r} in a picture of 'Kaiwu'")
    return "reads a picture"


def _public_address() -> str:
    if not settings.KAIWU_PUBLIC_URL.startswith("https:"):
        raise Caution("Keys and passwords travel unencrypted.", "Put a TLS proxy in front, and use https.")
    if not settings.KAIWU_TRUSTED_PROXIES:
        raise Caution(
            "Behind a proxy on another host, all visitors share one sign-in limit.",
            "Set KAIWU_TRUSTED_PROXIES to the proxy's address.",
        )
    return str(settings.KAIWU_PUBLIC_URL)
