"""Background jobs and their schedule."""

from celery import Celery
from celery.schedules import crontab
from django.conf import settings
from django.core.management import call_command

from billing import ledger, retention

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
        "prune": {"task": "prune", "schedule": crontab(minute=30)},
    },
)

reset_and_expire = app.task(ledger.bring_up_to_date, name="reset_and_expire")


@app.task(name="prune")  # type: ignore[untyped-decorator]
def prune() -> None:
    retention.prune()
    call_command("clearsessions")
