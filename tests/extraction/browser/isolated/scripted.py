"""Pages with scripts, and shorthand for rendering them."""

from contextlib import suppress

import psutil
import pytest

from extraction.failures import PageFailure
from extraction.pages import read_page
from tests.support.web import article

STORY = "The harbour reopened on Monday after the storm, and the ferries ran on time all day. " * 3


def story(extra=""):
    return article("Harbour news", STORY).replace("</body>", f"{extra}</body>")


def shell(script):
    """An empty page, whose script can `show` paragraphs."""
    return f"""<!DOCTYPE html><title>App</title><div id="root"></div><script src="/bundle.js"></script><script>
        const show = text => root.insertAdjacentHTML("beforeend", `<article><p>${{text}}</p></article>`);
        const story = "{STORY}";
        {script}</script>"""


async def render(url, organisation=1, timeout=30):
    return await read_page(url, organisation_id=organisation, timeout=timeout, render=True)


async def shown(url, **options):
    return (await render(url, **options)).document.text


async def refusal(url, **options):
    with pytest.raises(PageFailure) as caught:
        await render(url, **options)
    return caught.value


def descendants(word, parent=None):
    """The live processes under this one whose command holds the word."""
    found = []
    for process in psutil.Process(parent).children(recursive=True):
        with suppress(psutil.Error):
            if word in " ".join(process.cmdline()):
                found.append(process)
    return found
