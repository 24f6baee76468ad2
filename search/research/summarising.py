"""In the last step, a language model sums up the evidence and fills in the caller's schema."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from django.utils.translation import gettext_lazy as _

from billing.prices import Billable
from core import admin_lists
from inference.moderation import SOME_WITHHELD, moderation, texts_in
from inference.passages import Scorer
from retrieval.models.service import ModelUnavailable
from search.answers.citations import Answer
from search.answers.structured import fill_in
from search.answers.written import write_answer
from search.finding import Findings
from search.planning.plan import planned
from search.request import Depth, Remarks
from search.research.request import ResearchRequest
from search.research.searching import Done
from search.research.sections import Quote, Section
from search.research.statements import audited
from search.results import Result

_MOST_QUOTES = 60  # A citation's mark has at most two digits.


async def summarise(
    request: ResearchRequest, sections: Sequence[Section], organisation_id: int, remarks: Remarks
) -> Done:
    """The model reads only the quotes that the searches kept, each as a source of its own."""
    quotes = _best_quotes(sections)
    sources = {entry["url"]: entry for section in sections for entry in section["sources"]}
    results = [
        Result(
            url=each["url"],
            key="",
            title=each["title"] or "",
            snippet=each["quote"] or "",
            published=sources[each["url"]]["published"],
            engine="",
            rank=0,
        )
        for each in quotes
    ]
    findings = Findings(
        results=results,
        images=[],
        locale=request.locale,
        planned=planned(request.search),
        depth_done=Depth.BASIC,
        why_empty=None,
        unresponsive={},
        cached=False,
        scorer=Scorer(organisation_id, request.question, await admin_lists.glossary.get()),
    )
    blank = Section(
        sources=list(sources.values()), answer=[], by_model=True, score=0, evidence=[], passages=[], rivals=[]
    )
    summary = blank.copy()
    if len(sections) > 1:
        await _add_summary(summary, findings, quotes, remarks)
    if request.search.output_schema:
        try:
            summary["output"] = await fill_in(findings, request.search.output_schema, remarks)
        except ModelUnavailable:
            remarks.notices.append(_("The language model gave no output that fits the schema."))
    written = [*(each["text"] for each in summary["answer"]), *texts_in(summary.get("output"))]
    if any(await (await moderation.get()).replies.flags(written)):
        remarks.notices.append(SOME_WITHHELD)
        summary = blank
    return Done(summary, {Billable.ANSWER: bool(summary["answer"]) or summary.get("output") is not None})


async def _add_summary(summary: Section, findings: Findings, quotes: list[Quote], remarks: Remarks) -> None:
    try:
        text = await write_answer(
            findings, "advanced", _discard, streamed=False, whole_sentences=False, remarks=remarks
        )
    except ModelUnavailable:
        remarks.notices.append(_("The language model failed, so the report has no summary."))
        return
    if text:
        summary["answer"], summary["score"] = await audited(
            Answer(text, 0, (), by_model=True), findings, remarks
        )
    for statement in summary["answer"]:
        statement["citations"] = [_as_in_page(each, quotes) for each in statement["citations"]]


def _best_quotes(sections: Sequence[Section]) -> list[Quote]:
    """Return each section's first quote, then each one's second, so that a short prompt still covers them all."""
    lists = [list(_quotes_in(section)) for section in sections]
    in_turn = (quote for turn in zip_longest(*lists) for quote in turn if quote and quote["quote"])
    return list({(quote["url"], quote["quote"]): quote for quote in in_turn}.values())[:_MOST_QUOTES]


def _quotes_in(section: Section) -> Iterator[Quote]:
    for statement in (*section["answer"], *section["rivals"]):
        yield from statement["citations"]
    for quoted, passage in zip(section["evidence"], section["passages"], strict=True):
        yield {**quoted["citations"][0], "quote": passage, "span_start": None, "span_end": None}


def _as_in_page(cited: Quote, quotes: list[Quote]) -> Quote:
    """Return the whole quote that the judge quoted from, whose offsets, if any, count in the page."""
    same_page = (each for each in quotes if each["url"] == cited["url"])
    return next((each for each in same_page if (cited["quote"] or "") in (each["quote"] or "")), cited)


async def _discard(_piece: str) -> None:
    """Nothing is streamed, since the audit may yet leave a statement out."""
