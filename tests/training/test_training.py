import gzip
import json
import runpy
import sys

import numpy as np
import pytest
from selectolax.lexbor import LexborHTMLParser

from extraction.content import main_content
from extraction.content.model import Evidence, Model
from tests.extraction.content.pages import PARAGRAPHS, PROSE, in_a_template, markdown_of
from tests.support.data import SHARED, needs_shared, rows
from training.examples import examples_of
from training.export import exported
from training.labels import labels_of
from training.network import Lesson, Scaling, fit
from training.pages import GoldPage
from training.scoring import f1

ROW = {
    "id": "1",
    "set": "own",
    "url": "https://example.com/",
    "lang": "en",
    "kind": "article",
    "title": "",
    "html": in_a_template(f"<div>{PROSE}</div>"),
    "text": "\n".join(PARAGRAPHS),
}


def train(folder, monkeypatch, *pages):
    (folder / "pages.jsonl.gz").write_bytes(gzip.compress("\n".join(map(json.dumps, pages)).encode()))
    monkeypatch.setattr("training.trainer.STEPS", 100)
    monkeypatch.setattr(sys, "argv", ["training", str(folder), "--output", str(folder / "model.onnx")])
    runpy.run_module("training", run_name="__main__")
    return Model(folder / "model.onnx")


def test_the_command_makes_a_model_that_follows_its_data(tmp_path, monkeypatch):
    sidebar = "\n".join(f"Another story, number {n}" for n in range(8))
    model = train(tmp_path, monkeypatch, ROW | {"text": sidebar})
    text = main_content(LexborHTMLParser(ROW["html"]), base_url=ROW["url"], title=None, model=model).text
    assert sidebar in text
    assert PARAGRAPHS[0] not in text


def test_the_evaluation_set_is_never_trained_on(tmp_path, monkeypatch, capsys):
    with pytest.raises(SystemExit):
        train(tmp_path, monkeypatch, ROW | {"set": "daniel-zh"})
    assert "may be trained on" in capsys.readouterr().err


def test_the_exported_graph_computes_what_was_trained():
    example = examples_of([GoldPage(**ROW)])[0]
    lesson = Lesson(example, scaling := Scaling.of([example]))
    networks = [fit([lesson], [1], steps=20, seed=seed) for seed in range(2)]
    evidence = Evidence(
        dict(zip(example.names, example.features.T, strict=True)), example.groups, example.shares
    )
    expected = np.mean([lesson.forward(weights)[2] for weights in networks], axis=0)
    assert Model(exported(networks, scaling, example.names)).chances(evidence) == pytest.approx(
        expected, abs=1e-3
    )


def test_hosts_of_one_site_are_one_site():
    hosts = ["news.sina.com.cn", "sina.com", "www.sina.com.tw"]
    assert {GoldPage(**ROW | {"url": f"http://{host}/"}).site for host in hosts} == {"sina"}


def test_a_teaser_gets_no_credit_for_the_text_that_it_quotes():
    labels, _ = labels_of(
        ["one two three four", "Menu", "one two three four five six"], "One two three four five six."
    )
    assert labels.tolist() == [0, 0, 1]


@needs_shared
def test_the_scorer_agrees_with_the_one_that_comes_with_the_data():
    reference = runpy.run_path(str(SHARED / "data/extraction/score.py"))["score"]
    for page in [
        *rows("data/extraction/cwce.jsonl.gz"),
        *rows("data/extraction/daniel-zh.jsonl.gz")[::10],
        *rows("data/extraction/magic-forum.jsonl.gz")[::3],
    ]:
        arguments = markdown_of(page["html"]), page["text"], page.get("title", "")
        assert f1(*arguments) == pytest.approx(reference(*arguments).f1)
