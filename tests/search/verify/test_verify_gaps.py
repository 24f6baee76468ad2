"""Checking a claim when a page, part of a text or the language model is missing."""

import json
from io import BytesIO

import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from tests.mcp.wire import use
from tests.search.answers.test_answers import ANSWER, JUDGE, verify
from tests.support.engines import hit

FACT = "The maximum daily dose is 4000 mg."
PARAPHRASE = "Nobody should take over four grams in a day."
FILLER = "The clinic opens at nine and the pharmacy is on the left. "


def text_page(site, path, text):
    return site.page(path, text, content_type="text/plain")


def test_a_search_whose_pages_all_fail_says_that_it_read_only_snippets(alice, engine, site):
    urls = {status: site.page(f"/{status}", "", status=status) for status in (404, 500, 403)}
    engine.results = [hit(url, f"Daily dose {status}", FACT) for status, url in urls.items()]
    reply = verify(alice, FACT).json()
    assert (reply["verdict"], alice.spent) == ("supported", 1)
    for said in ("\n".join(reply["notices"]), use(alice, "verify", claim=FACT)):
        assert "only the search engine's snippet" in said
        for status, url in urls.items():
            assert any(url in line and f"HTTP {status}" in line for line in said.splitlines())


def test_a_text_or_page_past_the_limit_says_how_much_was_checked(alice, site):
    text = f"{FACT} {FILLER * 6000}"
    url = text_page(site, "/long", text)
    for name, given in (("text:0", {"texts": [text]}), (url, {"urls": [url]})):
        reply = verify(alice, FACT, **given).json()
        [notice] = reply["notices"]
        assert notice.startswith("Only the first 299,9")
        assert f"characters of {name} were checked" in notice
        assert (reply["verdict"], reply["usage"]["credits"]) == ("supported", 1)


def test_the_limit_never_turns_4000_into_40(alice):
    claim = "The maximum daily dose is 40"
    before = (FILLER * 6000)[: 300_000 - len(claim) - 2] + ". "
    assert verify(alice, claim, texts=[before + FACT]).json()["verdict"] == "inconclusive"


def test_an_audit_says_that_it_checked_only_part_of_a_page(alice, engine, site, llm):
    llm.says = {ANSWER: f"{FACT} [1]", JUDGE: '{"verdict": "inconclusive", "quote": ""}'}
    engine.results = [hit(text_page(site, "/long", f"{FILLER * 6000}\n\n{FACT}"), "Daily dose", FACT)]
    reply = alice.search("maximum daily dose", include_answer=True, search_depth="advanced").json()
    assert "Only the first 299,9" in str(reply["notices"])
    assert reply["usage"]["credits"] == 2


def test_an_audit_says_that_it_checked_only_the_first_statements(alice, engine, site, llm):
    engine.results = [hit(text_page(site, "/dose", FACT), "Daily dose", FACT)]
    llm.says[ANSWER] = f"{FACT[:-1]} [1]. " * 31
    reply = alice.search("maximum daily dose", include_answer=True, search_depth="advanced").json()
    assert "Only the first 30 statements" in str(reply["notices"])


def test_the_scanned_pages_of_a_pdf_are_named_by_verify_search_and_the_loader(alice, engine, site):
    canvas = Canvas(out := BytesIO())
    canvas.drawString(72, 500, f"{FILLER}{FACT}")
    canvas.showPage()
    canvas.drawImage(ImageReader(Image.new("L", (8, 8))), 0, 0, 595, 842)
    canvas.save()
    url = site.page("/leaflet.pdf", out.getvalue(), content_type="application/pdf")
    engine.results = [hit(url, "Daily dose", FACT)]
    checks = [verify(alice, FACT, **given).json() for given in ({"urls": [url]}, {})]
    assert [reply["usage"]["credits"] for reply in checks] == [1, 1]
    for reply in (*checks, alice.search("daily dose", search_depth="advanced").json()):
        assert any(url in notice and notice.endswith("was not read: 2.") for notice in reply["notices"])
    [loaded] = alice.post("/compat/openwebui/load", json={"urls": [url]}).json()
    assert loaded["metadata"]["warnings"].endswith("was not read: 2.")


def test_inconclusive_with_no_language_model_costs_as_a_fast_search(alice):
    reply = verify(alice, PARAPHRASE, texts=[FACT]).json()
    assert (reply["verdict"], reply.get("notices"), alice.spent) == ("inconclusive", None, 0.5)


@pytest.mark.parametrize(
    ("says", "is_admitted", "price"),
    [(json.dumps({"verdict": "inconclusive", "quote": ""}), False, 2), (500, True, 0.5)],
    ids=["the model cannot tell", "the model fails"],
)
def test_inconclusive_costs_in_full_only_if_the_model_judged_it(alice, llm, says, is_admitted, price):
    llm.says[JUDGE] = says
    reply = verify(alice, PARAPHRASE, texts=[FACT]).json()
    assert (reply["verdict"], "model failed" in str(reply), alice.spent) == (
        "inconclusive",
        is_admitted,
        price,
    )
