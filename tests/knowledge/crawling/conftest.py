import pytest

from accounts.models import Scope
from core.jobs import runs
from core.jobs.models import Status, job_queued
from core.jobs.runner import Runner
from knowledge.crawling import alerts, pace
from knowledge.crawling.models import Crawl
from knowledge.crawling.run import CrawlRun
from tests.support.server import eventually


class Worker(Runner):
    def sweep(self):
        super().sweep()
        alerts.send_due()


@pytest.fixture(autouse=True)
def hurry(monkeypatch):
    monkeypatch.setattr(pace, "INTERVAL", 0.001)
    monkeypatch.setattr(runs, "HEARTBEAT_SECONDS", 0.05)


@pytest.fixture
def worker(kaiwu):
    """Runs the crawls that this test starts, as `kaiwu worker` would, and no others."""
    Crawl.objects.all().delete()
    runner = Worker(CrawlRun)

    def take(sender, job_id, **_signal):
        runner.take(sender._meta.label, job_id)

    job_queued.connect(take)
    yield runner
    job_queued.disconnect(take)
    # Closing in mid-page would leave credits on hold, as a kill does.
    Crawl.objects.update(status=Status.CANCELLED)
    eventually(lambda: not runner._running)
    runner.close()


@pytest.fixture
def keeper(kaiwu):
    """A customer whose key may write to knowledge."""
    return kaiwu.customer(scopes=Scope.values)
