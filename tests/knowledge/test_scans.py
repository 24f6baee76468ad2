"""Adding scans: a short one at once, and a long one through a durable job."""

from contextlib import closing

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from accounts.models import Scope
from billing import jobs as paying
from billing.ledger import set_limits
from billing.models import OpenHold
from core.jobs.runner import Runner
from extraction.document import ScannedText
from extraction.failures import PageFailure
from knowledge import orphans
from knowledge.models import Document
from knowledge.scans import jobs
from knowledge.scans.models import OcrFile, OcrJob, OcrPage
from knowledge.scans.run import OcrRun
from tests.knowledge.calls import PATH, add, contents, statuses, uploaded
from tests.knowledge.crawling.test_crawls import crash_once
from tests.knowledge.test_collections import filed
from tests.knowledge.test_command import add as run_command
from tests.support.browser import Visitor
from tests.support.process import KaiwuProcess
from tests.support.scans import LINES, picture, sheet, tiff
from tests.support.server import Client, eventually

LONG = ("long.tif", tiff(*LINES[:4]))
WHOLE = "\n\n".join(LINES[:4])


@pytest.fixture
def worker(ocr, kaiwu):
    """It takes a job only when the test has it sweep."""
    OcrJob.objects.all().delete()
    with closing(Runner(OcrRun)) as runner:
        yield runner


def queued(client, file=LONG, **fields):
    [result] = uploaded(client, file, **fields)
    assert result["status"] == "queued", result
    return f"{PATH}/jobs/{result['job_id']}"


def ended(client, job, worker):
    def has_ended():
        if not worker._running:  # A crashed run's lease is not waited for.
            OcrJob.objects.exclude(holder="").update(due_at=timezone.now())
            worker.sweep()
        return not OcrJob.objects.exclude(due_at=None).exists()

    eventually(has_ended, 120)
    return client.get(job).json()


@pytest.mark.end_to_end
def test_a_short_scan_is_added_at_once_and_is_free_when_it_is_sent_again(ocr, owner, site):
    files = ("a.jpg", picture(sheet(LINES[0]), "JPEG")), ("blank.png", picture(sheet("")))
    assert statuses(uploaded(owner, *files)) == ["added", "no_content"]
    assert statuses(add(owner, urls=[site.page("/b", tiff(LINES[1]), content_type="image/tiff")])) == [
        "added"
    ]
    assert statuses(uploaded(owner, files[0])) == ["unchanged"]
    assert (contents(owner), owner.spent) == (LINES[:2], 4)


def test_a_long_scan_keeps_its_filing_and_is_a_job_of_its_own_in_each_collection(owner, worker):
    filing = {"metadata": '{"year": 2025}', "published": "2025-01-02", "replace": "true"}
    first, second = (queued(owner, collection=name, **filing) for name in ("hr", "legal"))
    assert [ended(owner, job, worker)["status"] for job in (first, second)] == ["completed"] * 2
    assert filed(owner) == [(name, {"year": 2025}, "2025-01-02") for name in ("hr", "legal")]


def test_a_long_scan_is_a_job_with_progress(owner, kaiwu, worker):
    job = queued(owner, external_id="ferry")
    assert queued(owner, external_id="ferry") == job
    assert (owner.get(job).json()["pages"], owner.spent) == ({"done": 0, "total": 4}, 0)
    outsider = kaiwu.customer(scopes=Scope.values)
    assert (outsider.get(job).status_code, outsider.delete(job).status_code) == (404, 404)
    assert outsider.get(f"{PATH}/jobs").json()["jobs"] == []

    state = ended(owner, job, worker)
    assert (state["status"], state["pages"]["done"], state["credits_spent"], owner.spent) == (
        "completed",
        4,
        5,
        5,
    )
    assert (state["result"]["external_id"], contents(owner)) == ("ferry", [WHOLE])
    assert len(Document.objects.get(uid=state["result"]["id"]).details["text_page_starts"]) == 4
    assert (OcrFile.objects.count(), OcrPage.objects.count()) == (0, 0)
    assert (statuses(uploaded(owner, LONG, external_id="ferry")), owner.spent) == (["unchanged"], 5)


@pytest.mark.parametrize(
    ("holder", "step", "turn"),
    [
        (paying, "reserve", 1),
        (OcrRun, "_store", 2),
        (paying, "pay_once", 1),
        (paying, "reserve", 2),
        (OcrRun, "_add", 1),
    ],
)
def test_a_crash_after_any_step_charges_each_page_once(owner, worker, monkeypatch, holder, step, turn):
    job, crashed = queued(owner), crash_once(monkeypatch, holder, step, turn=turn)
    state = ended(owner, job, worker)
    assert (crashed, state["result"]["status"], contents(owner)) == ([True], "added", [WHOLE])
    assert state["credits_spent"] == owner.spent == 5
    assert not OpenHold.objects.filter(account=owner.account).exists()


def test_a_cancelled_job_is_free_and_the_next_goes_on_from_its_pages(owner, worker, monkeypatch):
    job, crashed = queued(owner), crash_once(monkeypatch, OcrRun, "_store", turn=2)
    worker.sweep()
    eventually(lambda: crashed, 120)
    assert owner.delete(job).json()["status"] == "cancelled"
    assert (ended(owner, job, worker)["pages"]["done"], owner.spent, contents(owner)) == (2, 0, [])
    assert not OcrFile.objects.exists()
    assert owner.get(again := queued(owner)).json()["pages"]["done"] == 2
    assert (ended(owner, again, worker)["credits_spent"], contents(owner)) == (5, [WHOLE])


def test_a_job_whose_document_does_not_fit_is_free(owner, worker):
    job = queued(owner)
    set_limits(owner.organisation.pk, storage_megabytes=0)
    state = ended(owner, job, worker)
    assert (state["result"]["error_code"], state["credits_spent"], owner.spent) == ("storage_full", 0, 0)


def test_a_job_reads_nothing_unless_the_credits_cover_it(kaiwu, worker):
    poor = kaiwu.customer(scopes=Scope.values, credits=1)
    state = ended(poor, queued(poor), worker)
    assert (state["status"], state["stop_reason"], poor.spent) == ("stopped", "insufficient_credits", 0)
    assert state["pages"]["done"] == 0


def test_a_job_does_not_overwrite_what_was_sent_after_it(owner, worker):
    first = queued(owner, external_id="ferry")
    second = queued(owner, ("other.tif", tiff("", "", "", LINES[0])), external_id="ferry")
    add(owner, {"text": "The newest word.", "external_id": "ferry"})
    assert [ended(owner, job, worker)["stop_reason"] for job in (first, second)] == ["superseded"] * 2
    assert contents(owner) == ["The newest word."]


def test_sending_the_stored_version_again_stops_the_job_that_would_replace_it(owner, worker):
    right = {"text": "The right word.", "external_id": "ferry"}
    add(owner, right)
    job = queued(owner, external_id="ferry")
    assert statuses(add(owner, right)) == ["unchanged"]
    assert ended(owner, job, worker)["stop_reason"] == "superseded"
    assert (contents(owner), owner.spent) == (["The right word."], 1)


@pytest.mark.parametrize(("failure", "again"), [("illegible", "unchanged"), ("timeout", "queued")])
def test_a_scan_is_read_again_only_if_more_of_it_might_be_read(owner, worker, monkeypatch, failure, again):
    async def read_page(_body, number, _organisation_id):
        if number == 2:
            raise PageFailure(failure)
        return ScannedText(LINES[number - 1], LINES[number - 1])

    monkeypatch.setattr("knowledge.scans.run.read_scanned_page", read_page)
    first = ended(owner, queued(owner), worker)["result"]
    [second] = uploaded(owner, LONG)
    assert (first["status"], second["status"], owner.spent) == ("added", again, 4)
    assert second.get("warnings") == (first["warnings"] if again == "unchanged" else None)


def test_the_queue_has_a_limit_and_goes_with_its_organisation(owner, worker, monkeypatch):
    monkeypatch.setattr(jobs, "MAX_WAITING", 1)
    assert statuses(uploaded(owner, LONG, ("b.tif", LONG[1]))) == ["queued", "ocr_queue_full"]
    orphans.delete_all(owner.account.organisation_id)
    assert not OcrFile.objects.exists()


@pytest.mark.end_to_end
def test_the_command_reads_a_folders_scans_if_it_can(ocr, owner, settings, tmp_path):
    (tmp_path / "a.txt").write_text("A typed note.")
    (tmp_path / LONG[0]).write_bytes(LONG[1])
    for settings.KAIWU_OCR, expected in ((False, ["A typed note."]), (True, ["A typed note.", WHOLE])):
        run_command(owner.user.email, tmp_path)
        assert (contents(owner), owner.spent) == (expected, 0)


def test_the_dashboard_shows_a_jobs_progress(worker):
    visitor = Visitor.signed_in()
    visitor.open("/dashboard/knowledge/upload").submit(files=[SimpleUploadedFile(*LONG)])
    assert ("in the background" in visitor.text, "0 / 4" in visitor.text) == (True, True)


@pytest.mark.end_to_end
def test_a_job_goes_on_after_its_server_is_killed(ocr):
    server = KaiwuProcess().migrated()
    with server, Client(server.url, **{"X-API-Key": server.create_key()}) as client:
        job = queued(client, ("long.tif", tiff(*LINES * 2)))
        eventually(lambda: client.get(job).json()["pages"]["done"], 120)
        server.kill()
        server.start()
        eventually(lambda: client.get(job).json()["finished_at"], 120)
        assert contents(client) == ["\n\n".join(LINES * 2)]
        assert client.get("/v1/credits").json()["credits_used"] == 10 + 1
        assert server.command("ledger", "check").returncode == 0
