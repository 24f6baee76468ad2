"""Background jobs and their schedule."""

import logging
import ssl
from functools import cache, partial
from typing import Any

from celery import Celery
from celery.schedules import crontab
from django.conf import settings
from django.core.management import call_command
from django.dispatch import receiver

from accounts import free_credits, invitations
from billing import alerts, erasure, ledger, retention
from knowledge import orphans
from knowledge.crawling import crawls
from knowledge.crawling.runner import Runner
from search.sources.web.calling import health

logger = logging.getLogger(__name__)


def _broker() -> dict[str, Any]:
    if url := settings.KAIWU_REDIS_URL:
        checked = {"ssl_cert_reqs": ssl.CERT_REQUIRED} if url.startswith("rediss:") else None
        # No caller waits long for a Redis that is down: the sweep finds a crawl that nobody heard of.
        patience = {"socket_connect_timeout": 1, "socket_timeout": 3, "max_retries": 0}
        options = {"global_keyprefix": "kaiwu:jobs:", "socket_keepalive": True, **patience}
        return {"broker_url": url, "broker_use_ssl": checked, "broker_transport_options": options}
    queue = settings.KAIWU_DATA_DIR / "queue"
    queue.mkdir(exist_ok=True)
    folders = {"data_folder_in": queue, "data_folder_out": queue, "control_folder": queue / "control"}
    options = {name: str(folder) for name, folder in folders.items()}
    return {
        "broker_url": "filesystem://localhost//",
        "broker_transport": "kaiwu.broker:Transport",
        "broker_transport_options": options | {"polling_interval": 0.1},  # Or a job waits up to a second.
    }


app = Celery("kaiwu")
app.conf.update(
    **_broker(),
    broker_connection_max_retries=None,
    task_publish_retry=False,
    task_ignore_result=True,
    timezone="UTC",
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_redirect_stdouts=False,
    beat_schedule={
        # Every minute, which includes 00:00 on the 1st and catches up after downtime.
        "reset-and-expire": {"task": "reset_and_expire", "schedule": crontab()},
        "send-alerts": {"task": "send_alerts", "schedule": crontab()},
        "erase-query-text": {"task": "erase_query_text", "schedule": crontab()},
        "sweep-crawls": {"task": "sweep_crawls", "schedule": 5},
        "prune": {"task": "prune", "schedule": crontab(minute=30)},
    },
)

reset_and_expire = app.task(ledger.bring_up_to_date, name="reset_and_expire")
send_alerts = app.task(alerts.send_due, name="send_alerts")
erase_query_text = app.task(erasure.finish, name="erase_query_text")


@app.task(name="prune")  # type: ignore[untyped-decorator]
def prune() -> None:
    for clean_up in (
        retention.prune,
        crawls.prune,
        orphans.sweep,
        invitations.forget_expired,
        free_credits.forget_lapsed,
        health.prune,
        partial(call_command, "clearsessions"),
    ):
        try:
            clean_up()
        except Exception:
            logger.exception("A clean-up failed, and will be tried again in an hour")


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
