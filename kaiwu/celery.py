"""Background jobs and their schedule."""

from functools import cache
from typing import Any

from celery import Celery
from celery.schedules import crontab
from django.conf import settings
from django.core.management import call_command
from django.dispatch import receiver

from billing import ledger, retention
from knowledge.crawling import crawls
from knowledge.crawling.runner import Runner

_queue = settings.KAIWU_DATA_DIR / "queue"
_queue.mkdir(exist_ok=True)

app = Celery("kaiwu")
app.conf.update(
    broker_url="filesystem://localhost//",
    broker_transport_options={
        "data_folder_in": str(_queue),
        "data_folder_out": str(_queue),
        "control_folder": str(_queue / "control"),
    },
    task_ignore_result=True,
    timezone="UTC",
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_redirect_stdouts=False,
    beat_schedule={
        # Every minute, which includes 00:00 on the 1st and catches up after downtime.
        "reset-and-expire": {"task": "reset_and_expire", "schedule": crontab()},
        "sweep-crawls": {"task": "sweep_crawls", "schedule": 5},
        "prune": {"task": "prune", "schedule": crontab(minute=30)},
    },
)

reset_and_expire = app.task(ledger.bring_up_to_date, name="reset_and_expire")


@app.task(name="prune")  # type: ignore[untyped-decorator]
def prune() -> None:
    retention.prune()
    crawls.prune()
    call_command("clearsessions")


_runner = cache(Runner)


@app.task(name="crawl")  # type: ignore[untyped-decorator]
def crawl(crawl_id: int) -> None:
    _runner().take(crawl_id)


@app.task(name="sweep_crawls")  # type: ignore[untyped-decorator]
def sweep_crawls() -> None:
    _runner().sweep()


@receiver(crawls.crawl_queued)
def _send_to_a_worker(crawl_id: int, **_signal: Any) -> None:
    crawl.delay(crawl_id)
