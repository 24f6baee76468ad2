import threading
from datetime import timedelta

import pytest
import time_machine
from celery import Celery
from celery.schedules import crontab
from django.contrib.sessions.models import Session
from django.utils import timezone
from kombu.exceptions import OperationalError

from billing import retention
from kaiwu.celery import CHORES, app, prune
from kaiwu.schedule import SharedScheduler
from tests.support.server import eventually


@pytest.mark.parametrize(("schedule", "period"), [(crontab(), 60), (5, 5)], ids=["crontab", "interval"])
def test_of_two_workers_one_sends_each_job_and_runs_it_itself_if_the_broker_is_down(
    database, schedule, period
):
    own, happened = Celery(set_as_current=False, fixups=[]), []

    @own.task(name="job", shared=False, lazy=False)
    def job():
        happened.append("ran")

    own.conf.beat_schedule = {f"every-{period}": {"task": "job", "schedule": schedule}}
    workers = [SharedScheduler(own), SharedScheduler(own)]

    def broker_is_down(*_):
        raise OperationalError

    with time_machine.travel(timezone.now(), tick=False) as clock:
        for send in (lambda *_: happened.append("sent"), broker_is_down):
            job.apply_async = send
            for worker in workers:
                worker.apply_entry(worker.schedule[f"every-{period}"])
            workers.reverse()
            clock.shift(timedelta(seconds=period))
    assert happened == ["sent", "ran"]


def test_a_clean_up_that_fails_is_logged_and_the_others_still_run(database, monkeypatch, caplog):
    Session.objects.create(session_key="lapsed", expire_date=timezone.now() - timedelta(days=1))
    monkeypatch.setattr(retention, "prune", lambda: 1 / 0)
    prune()
    assert not Session.objects.filter(session_key="lapsed").exists()
    assert "ZeroDivisionError" in caplog.text


@pytest.mark.parametrize("slow", ["send-alerts", "send-crawl-alerts", "prune"])
def test_a_slow_mail_or_clean_up_delays_no_other_job_and_is_not_begun_twice(monkeypatch, slow):
    begun, may_end = [], threading.Event()
    for name, chore in CHORES.items():
        monkeypatch.setattr(chore, "work", lambda n=name: begun.append(n) or (n == slow and may_end.wait(30)))
    try:
        for name in [slow, *CHORES]:  # In one thread, as the worker takes its messages.
            entry = app.conf.beat_schedule[name]
            app.tasks[entry["task"]](*entry["args"])
        eventually(lambda: set(begun) == set(CHORES))
        assert begun.count(slow) == 1
    finally:
        may_end.set()
    eventually(lambda: CHORES[slow].start() or begun.count(slow) > 1)
