"""Checking a claim that is not in its source's words, with and without the entailment model."""

import pytest

from inference import entailment
from tests.search.answers.test_answers import verify

SOURCE = "《星際效應》是一部科幻片，由諾蘭執導。"
PARAPHRASE = "《星际效应》的导演是诺兰"
UNAVAILABLE = "The entailment model was not available"


def test_a_paraphrase_is_supported_with_its_quote(alice, local_models):
    reply = verify(alice, PARAPHRASE, texts=[f"今天下雨。{SOURCE}"]).json()
    assert (reply["verdict"], reply["citations"][0]["quote"], alice.spent) == ("supported", SOURCE, 2)
    assert "notices" not in reply


@pytest.mark.parametrize("state", ["off", "not prepared", "damaged", "busy"])
def test_without_the_model_a_paraphrase_is_inconclusive_and_the_reply_says_why(
    alice, settings, tmp_path, monkeypatch, state
):
    settings.KAIWU_LOCAL_MODELS, settings.KAIWU_MODELS_DIR = state != "off", tmp_path
    if state in ("damaged", "busy"):
        entailment.ENTAILER.folder_in(tmp_path).mkdir()
    if state == "busy":
        monkeypatch.setattr(entailment, "MOST_WAITING", 0)
    reply = verify(alice, PARAPHRASE, texts=[SOURCE]).json()
    assert (reply["verdict"], reply["citations"][0]["quote"], alice.spent) == ("inconclusive", SOURCE, 0.5)
    assert UNAVAILABLE in reply["notices"][0]


def test_a_quotation_needs_no_model(alice):
    reply = verify(alice, "《星际效应》是一部科幻片", texts=[SOURCE]).json()
    assert (reply["verdict"], "notices" in reply, alice.spent) == ("supported", False, 2)


def test_a_long_claim_says_that_the_model_read_only_its_start(alice, local_models, monkeypatch):
    monkeypatch.setattr("search.verify.judging._MOST_PAIRS", 1)
    reply = verify(alice, f"{PARAPHRASE}。日本的首都是東京。", texts=[SOURCE, "東京是日本的首都。"]).json()
    assert (reply["verdict"], alice.spent) == ("partial", 1)
    assert "later statements" in reply["notices"][0]
