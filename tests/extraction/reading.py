"""Shorthand for the tests of `read_page`."""

import asyncio

import pytest

from extraction.failures import PageFailure
from extraction.pages import read_page
from tests.support.web import article

WORDS = "The harbour reopened on Monday after the storm, and the ferries ran on time."
ARTICLE = article("Harbour news", WORDS)


async def read(url, organisation=1, timeout=20):
    return await read_page(url, organisation_id=organisation, timeout=timeout)


async def text_of(url, **options):
    return (await read(url, **options)).document.text


async def failure_of(url, **options):
    with pytest.raises(PageFailure) as caught:
        await read(url, **options)
    return caught.value


def redirect(site, path, location, **headers):
    return site.page(path, "", status=302, headers={"Location": location, **headers})


def refresh(site, path, location):
    return site.page(
        path, f'<html><head><meta http-equiv="Refresh" content="0; URL={location}"></head></html>'
    )


async def until(condition):
    for _ in range(2000):
        if condition():
            return
        await asyncio.sleep(0.01)
    pytest.fail("The condition never came true.")


async def abandon(tasks):
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
