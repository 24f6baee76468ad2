"""The audit judges each statement of an answer against the results that it cites."""

import asyncio
import re
from dataclasses import dataclass

from django.utils.translation import gettext_lazy as _

from core.errors import fill
from extraction.formats.plain_markdown import plain_text
from retrieval.passages import sentence_spans
from search.answers.citations import MARK, Answer, Quotation, cited
from search.finding import Findings
from search.request import Remarks
from search.results import Result
from search.verify.judging import Citation, ClaimSource, judge_version, rule_on

_MOST_JUDGED = 30  # Statements. Each may cost a call to the language model; chosen by judgement.
_QUOTED = "quoted"  # Stands in `prompt_version` when nothing was judged.
_LEADING_MARKS = re.compile(r"(?:\s*\[[1-9]\d?\])+")


@dataclass(frozen=True, slots=True)
class StatementAudit:
    text: str
    verdict: str
    confidence: float
    citations: list[Citation]


@dataclass(frozen=True, slots=True)
class Audit:
    score: float  # The share of the judged statements that are supported, or a quoted answer's confidence.
    uncited_count: int
    statements: list[StatementAudit]
    prompt_version: str


async def audit(answer: Answer, findings: Findings, form: str | None, remarks: Remarks) -> Audit:
    if not answer.by_model:
        # A quotation is always in its source. A score of 1 for that would pass for proof that it is right.
        located = [_located(each, findings.results[each.number - 1], form) for each in answer.quotations]
        return Audit(answer.confidence, 0, located, _QUOTED)
    statements = await asyncio.gather(
        *(
            _audit(text, findings, form, remarks, judged=n < _MOST_JUDGED)
            for n, text in enumerate(_statements(answer.text))
        )
    )
    if any(statement.verdict != "uncited" for statement in statements[_MOST_JUDGED:]):
        notice = _("Only the first %(count)s statements of the answer were checked.")
        remarks.left_out(fill(notice, count=_MOST_JUDGED))
    verdicts = [statement.verdict for statement in statements if statement.verdict != "uncited"]
    score = round(verdicts.count("supported") / len(verdicts), 3) if verdicts else 0.0
    return Audit(score, len(statements) - len(verdicts), statements, judge_version())


def _located(quotation: Quotation, result: Result, form: str | None) -> StatementAudit:
    body, citation = result.body(form), Citation(result.url, result.title)
    span: tuple[int, int] | None = quotation.span
    if result.page and form == "text":
        # The span counts in the Markdown. The text has the same words, with other marks between them.
        words = re.findall(r"[^\W_]+", plain_text(result.page.document.markdown[slice(*quotation.span)]))
        found = re.search(r"[\W_]*".join(words) + "[。！.!]?", body)
        span = found.span() if found else None
    if span:
        citation = Citation(result.url, result.title, body[slice(*span)], *span)
    return StatementAudit(quotation.text, "supported", quotation.confidence, [citation])


def _statements(answer: str) -> list[str]:
    """Split an answer into sentences. A citation after a full stop stays with the sentence before it."""
    statements: list[str] = []
    spaced_marks = re.sub(r"(?<=[.!?])(?=\[\d)", " ", answer)
    for start, end in sentence_spans(spaced_marks, 3000):
        sentence = spaced_marks[start:end]
        if statements and (marks := _LEADING_MARKS.match(sentence)):
            statements[-1] += marks[0]
            sentence = sentence[marks.end() :]
        if any(map(str.isalnum, sentence)):
            statements.append(sentence.strip())
    return statements


async def _audit(
    statement: str, findings: Findings, form: str | None, remarks: Remarks, *, judged: bool
) -> StatementAudit:
    text = MARK.sub("", statement)
    sources = [
        ClaimSource(result.url, result.title, result.body(form))
        for result in cited(statement, findings.results)
    ]
    if not sources:
        return StatementAudit(text, "uncited", 0, [])
    ruling = await rule_on(text, sources if judged else [], findings.scorer.glossary, remarks)
    quoted = {citation.url for citation in ruling.citations}
    unquoted = [Citation(source.url, source.title) for source in sources if source.url not in quoted]
    return StatementAudit(text, ruling.verdict, ruling.confidence, [*ruling.citations, *unquoted])
