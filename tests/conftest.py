import gc
import os

import pytest

from core.commands import migrate
from core.resources import close_resources

pytest_plugins = [
    "tests.support.offline",
    "tests.support.server",
    "tests.support.models",
    "tests.support.scans",
    "tests.support.scraped",
    "tests.support.postgres",
    "tests.support.redis",
    "tests.support.opensearch",
]

gc.set_threshold(50_000)  # Or the collector would walk the evaluation data over and over.


@pytest.fixture(scope="session")
def database(django_db_blocker):
    """One migrated database file for the whole run, shared with server threads; tests make their own users."""
    django_db_blocker.unblock()
    migrate()


@pytest.fixture
async def resources():
    """Closes the sessions and caches that an async test opened in its own loop."""
    yield
    await close_resources()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("TEST_NO_SKIP"):
        report.outcome = "failed"
        report.longrepr = f"TEST_NO_SKIP forbids skipping: {report.longrepr}"
    return report
