"""The real `kaiwu serve`, over a real searx, over engines that search real documents."""

from itertools import islice
from statistics import median

import httpx
import pytest
from opencc import OpenCC

from tests.support.corpus import CorpusWeb, documents, questions, real_pages, serve_real_page, terms
from tests.support.data import needs_shared
from tests.support.process import KaiwuProcess
from tests.support.searx import Searx, needs_searx

pytestmark = [needs_shared, needs_searx]

OTHER_SCRIPT = {"drcd": OpenCC("t2s").convert, "cmrc2018": OpenCC("s2t").convert}
SAMPLE = 10


@pytest.fixture(scope="module")
def web():
    with CorpusWeb([*documents("drcd"), *documents("cmrc2018")]) as web:
        yield web


@pytest.fixture(scope="module")
def api(web):
    with (
        Searx(web.engine_urls) as searx,
        KaiwuProcess(KAIWU_SEARXNG_URLS=searx.url, KAIWU_FETCH_ALLOW="127.0.0.1/32").migrated() as kaiwu,
    ):
        headers = {"Authorization": f"Bearer {kaiwu.create_key()}"}
        with httpx.Client(base_url=kaiwu.url, headers=headers, timeout=60, trust_env=False) as client:
            yield client


def post(api, path, **body):
    reply = api.post(path, json=body)
    assert reply.status_code == 200, reply.text
    return reply.json()["results"]


def answers(api, web, question, asked):
    """Whether a result quotes the answer from the right document. Every quote must be word for word."""
    answered = False
    for result in post(api, "/v1/search", query=asked, search_depth="advanced"):
        document = web.document_at(result["url"])
        assert result["fetched"], result
        for passage in filter(None, result["content"].splitlines()):
            assert passage in document.text or passage == document.title
        if document.id in question.relevant:
            answered = any(answer in result["content"] for answer in question.answers)
    return answered


@pytest.mark.end_to_end
@pytest.mark.parametrize("corpus", OTHER_SCRIPT)
def test_advanced_search_quotes_the_answer_from_the_right_document(api, web, corpus):
    answered = [answers(api, web, question, question.text) for question in questions(corpus)[:SAMPLE]]
    assert sum(answered) >= 0.8 * SAMPLE


@pytest.mark.end_to_end
@pytest.mark.parametrize("corpus", OTHER_SCRIPT)
def test_a_question_in_the_other_script_finds_what_the_engines_alone_miss(api, web, corpus):
    convert = OTHER_SCRIPT[corpus]
    lost_by_script = (
        question
        for question in questions(corpus)
        if web.found_by(convert(question.text)).isdisjoint(question.relevant)
        and web.found_by(question.text).issuperset(question.relevant)
    )
    sample = islice(lost_by_script, SAMPLE)
    answered = [answers(api, web, question, convert(question.text)) for question in sample]
    assert sum(answered) >= 0.7 * SAMPLE


@pytest.mark.end_to_end
@pytest.mark.parametrize("name", ["cwce", "daniel-zh", "zyte"])
def test_extract_returns_the_main_text_of_a_typical_real_page(api, web, name):
    pages = real_pages(name)[:SAMPLE]
    texts = extract(api, [serve_real_page(web.site, page) for page in pages])
    assert median(overlap(text, page["text"]) for text, page in zip(texts, pages, strict=True)) > 0.8


@pytest.mark.end_to_end
def test_a_page_stored_as_gbk_reads_the_same_as_in_utf8(api, web):
    pages = [page for page in real_pages("cwce") if page.get("raw_base64")][:SAMPLE]
    as_stored = extract(api, [serve_real_page(web.site, page) for page in pages])
    as_utf8 = extract(api, [web.site.page(f"/utf8/{page['id']}", page["html"]) for page in pages])
    assert len(as_stored) == SAMPLE
    assert as_stored == as_utf8


def extract(api, urls):
    results = post(api, "/v1/extract", urls=urls, format="text")
    assert [(result["url"], result["status"]) for result in results] == [(url, "success") for url in urls]
    return [result["content"] for result in results]


def overlap(text, gold):
    found, wanted = set(terms(text)), set(terms(gold))
    return 2 * len(found & wanted) / (len(found) + len(wanted))


@pytest.mark.end_to_end
@pytest.mark.parametrize(
    ("query", "words"),
    [("!!g test", ["g", "test"]), (":fr test", ["fr", "test"]), ("<3 test", ["3", "test"])],
)
def test_searx_commands_in_a_query_reach_its_engines_as_text(api, web, query, words):
    for engine in web.engines:
        engine.requests.clear()

    post(api, "/v1/search", query=query, search_depth="fast")

    assert [[terms(asked) for asked in engine.queries] for engine in web.engines] == [[words]] * 3
