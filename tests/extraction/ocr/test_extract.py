import asyncio

import pytest
from PIL import Image

from billing.models import OpenHold
from extraction.ocr import reading
from tests.extraction.formats.test_pdf_fidelity import by_hand, unicode_map
from tests.kaiwu.test_doctor import diagnosis
from tests.support.scans import COVER, LINES, picture, scanned_pdf, sheet, tiff

PDF = "application/pdf"


def extracted(customer, site, body, content_type, **fields):
    reply = customer.extract(
        site.page("/file", body, content_type=content_type), format="text", **fields
    ).json()
    return reply["results"][0], reply


@pytest.mark.end_to_end
def test_a_typed_cover_and_four_scanned_pages_are_read_whole_and_charged_once(ocr, alice, site):
    body = scanned_pdf(COVER, *map(sheet, LINES[:4]))
    for credits in (5, 1):
        result, reply = extracted(alice, site, body, PDF, timeout=60)
        assert result["content"].split("\n\n") == [COVER, *LINES[:4]]
        assert (reply["usage"]["credits"], "warnings" in reply) == (credits, False)
    assert (alice.spent, OpenHold.objects.filter(account=alice.account).count()) == (6, 0)


@pytest.mark.end_to_end
def test_a_page_whose_text_decodes_to_nonsense_is_read_as_it_looks(ocr, alice, site):
    private_use = unicode_map({code: chr(0xE000 + code) for code in range(32, 127)})
    body = by_hand(b"BT /F 14 Tf 72 500 Td (%s) Tj ET" % COVER.encode(), mapping=private_use)
    assert (extracted(alice, site, body, PDF)[0]["content"], alice.spent) == (COVER, 2)


def test_without_ocr_scanned_pages_are_named_and_a_scan_fails_with_the_remedy(alice, site):
    result, _reply = extracted(alice, site, scanned_pdf(COVER, *map(sheet, LINES[:4])), PDF)
    assert result["warnings"][0].endswith("was not read: 2-5.")
    for body, label, code in (
        (scanned_pdf(sheet("a")), PDF, "scanned_pdf"),
        (picture(sheet("a")), "image/png", "unsupported_type"),
    ):
        result, _reply = extracted(alice, site, body, label, fresh=True)
        assert (result["error_code"], "make run EXTRAS=ocr" in result["error"]) == (code, True)
    assert alice.spent == 1


@pytest.mark.end_to_end
def test_a_call_that_runs_out_of_time_names_the_rest_and_pays_for_what_was_read(
    ocr, alice, site, monkeypatch
):
    real = reading.read_scanned_page

    async def stalling(body, number, organisation_id):
        if number > 1:
            raise TimeoutError  # As the deadline does, however slow the machine is.
        return await real(body, number, organisation_id)

    monkeypatch.setattr(reading, "read_scanned_page", stalling)
    result, reply = extracted(alice, site, tiff(*LINES[:3]), "image/tiff")
    assert (result["content"], alice.spent) == (LINES[0], 2)
    assert result["warnings"][0].endswith("was not read: 2-3.")
    assert "no time to read every scanned page" in reply["warnings"][0]


@pytest.mark.end_to_end
def test_a_call_that_has_no_time_for_any_page_is_free(ocr, alice, site, monkeypatch):
    extracted(alice, site, body := tiff(""), "image/tiff")  # The parsing process is then running.
    monkeypatch.setattr(reading, "read_scanned_page", lambda *_: asyncio.Event().wait())
    result, _reply = extracted(alice, site, body + b"\0", "image/tiff", timeout=2, fresh=True)
    assert (result["error_code"], alice.spent) == ("ocr_timeout", 0)


@pytest.mark.end_to_end
def test_ocr_goes_as_far_as_the_credits_do(ocr, kaiwu, site):
    poor = kaiwu.customer(credits=3)
    result, reply = extracted(poor, site, tiff(*LINES), "application/octet-stream")
    assert (result["content"].split("\n\n"), poor.spent) == (LINES[:2], 3)
    assert "not enough credits" in reply["warnings"][0]


@pytest.mark.end_to_end
def test_a_retry_of_a_call_with_ocr_is_free(ocr, alice, site):
    asked = {"urls": [site.page("/a", picture(sheet(LINES[0]), "WEBP"), content_type="image/webp")]}
    first, again = (alice.post("/v1/extract", json=asked, headers={"Idempotency-Key": "k"}) for _ in "12")
    assert (first.json()["results"], alice.spent) == (again.json()["results"], 2)


@pytest.mark.end_to_end
@pytest.mark.parametrize("side", [9000, 20_000])
def test_a_picture_of_too_many_pixels_is_refused_from_its_header(ocr, alice, site, side):
    header = picture(Image.new("1", (side, side)))[:100]
    result, _reply = extracted(alice, site, header, "image/png")
    assert (result["error_code"], "64 million" in result["error"]) == ("too_many_pixels", True)


@pytest.mark.end_to_end
@pytest.mark.parametrize(
    ("body", "code"),
    [
        (b"junk", "not_a_picture"),
        (picture(sheet("Ferry"))[:200], "not_a_picture"),
        (picture(sheet("")), "no_content"),
    ],
    ids=["junk", "cut short", "blank"],
)
def test_a_picture_that_gives_no_text_fails_free(ocr, alice, site, body, code):
    assert (extracted(alice, site, body, "image/png")[0]["error_code"], alice.spent) == (code, 0)


@pytest.mark.end_to_end
def test_the_doctor_tries_ocr_or_says_how_to_install_it(ocr, database, monkeypatch):
    assert "reads a picture" in diagnosis()[0]
    monkeypatch.setattr("kaiwu.doctor.installation.ocr_installed", lambda: False)
    assert "make run EXTRAS=ocr" in diagnosis()[0]
