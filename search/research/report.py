"""The report is assembled from the stored steps whenever it is read, so research that stopped early has one too."""

import re
from collections.abc import Iterator
from urllib.parse import urlsplit

from django.utils import translation
from django.utils.translation import gettext as _

from extraction.formats.sections import autolink, escaped
from inference.structured import Output
from search.research.evidence import further_evidence
from search.research.jobs import Snapshot
from search.research.models import ResearchStep, StepKind
from search.research.request import ResearchRequest
from search.research.sections import Section, SourceEntry, Statement, source_of
from search.research.steps import best_attempts

_DOUBTFUL = 0.5  # A quoted answer with less confidence than this is more likely wrong than right.
_LONGEST_TITLE = 120  # Characters, by judgement.
_LIKE_A_CITATION = re.compile(r"\[(\d+)\\?\]")


class Report:
    """A report is Markdown with the answers first. Its sources are numbered as they are first cited."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._reason, request = snapshot.research.stop_reason, ResearchRequest.of(snapshot.research)
        self._question = request.question
        attempts = best_attempts(snapshot.steps) or {request.question: None}
        self._sections: dict[str, Section] = {
            question: step.section for question, step in attempts.items() if step and step.section
        }
        self._answered = {question: each for question, each in self._sections.items() if each["answer"]}
        self._missing = {
            question: step for question, step in attempts.items() if question not in self._answered
        }
        self._summary: Section | None = next(
            (step.section for step in snapshot.steps if step.kind == StepKind.WRITE and step.section), None
        )
        self._entries = {
            each["url"]: each for step in snapshot.steps for each in step.section.get("sources", ())
        }
        self._numbers: dict[str, int] = {}
        self.statements: list[Statement] = []  # Every one that the report shows, in order.
        with translation.override(request.locale.interface_language):
            self.why_short = _why_short(self._reason)
            self.body = "\n\n".join(self._blocks())
            self.text = "\n\n".join([self.body, *_part(_("Sources"), ["\n".join(self._source_lines())])])

    @property
    def sources(self) -> list[SourceEntry]:
        """Return the sources in the order of their numbers."""
        return [self._entries[url] for url in self._numbers]

    @property
    def unanswered(self) -> list[str]:
        return list(self._missing)

    @property
    def output(self) -> Output | None:
        return self._summary.get("output") if self._summary else None

    @property
    def by_model(self) -> bool:
        return self.output is not None or any(each["by_model"] for each in self._audited)

    @property
    def score(self) -> float:
        scores = [each["score"] for each in self._audited]
        return round(sum(scores) / len(scores), 3) if scores else 0.0

    @property
    def _audited(self) -> list[Section]:
        return [each for each in (self._summary, *self._answered.values()) if each and each["answer"]]

    def _blocks(self) -> Iterator[str]:
        yield f"# {_plain(self._question)}"
        if self.why_short:
            yield f"**{self.why_short}**"
        if self._summary:
            yield from _part(_("Summary"), [" ".join(map(self._cited, self._summary["answer"]))])
        yield from _part(_("Answers"), list(self._answers()))
        yield from _part(_("Where the sources disagree"), list(self._disagreements()))
        yield from _part(_("Not found"), list(self._gaps()))
        yield from _part(_("More evidence"), list(self._evidence()))

    def _answers(self) -> Iterator[str]:
        for question, section in self._answered.items():
            yield from self._heading(question)
            if section["by_model"]:
                yield " ".join(map(self._cited, section["answer"]))
            else:
                yield from (f"> {self._cited(each)}" for each in section["answer"])
            if section["rivals"]:
                yield _("Some sources seem to disagree on this. See below.")
            elif not section["by_model"] and section["score"] < _DOUBTFUL:
                yield _("This quotation may not answer the question.")

    def _disagreements(self) -> Iterator[str]:
        for question, section in self._answered.items():
            if section["rivals"]:
                yield from self._heading(question)
                rows = [(_("Source"), _("Published"), _("What it says")), ("---",) * 3]
                for statement in section["rivals"]:
                    entry = self._entries[source_of(statement)]
                    rows.append((_name(entry), (entry["published"] or "")[:10], self._cited(statement)))
                yield "\n".join(map(_table_row, rows))

    def _gaps(self) -> Iterator[str]:
        for question, step in self._missing.items():
            yield from self._heading(question)
            yield _why_unanswered(step)
            if nearest := step and step.section.get("evidence"):
                yield _("These passages came nearest:")
                yield self._list(nearest)

    def _evidence(self) -> Iterator[str]:
        for question, statements in further_evidence(self._answered, self.statements).items():
            yield from self._heading(question)
            yield self._list(statements)

    def _heading(self, question: str) -> list[str]:
        is_the_title = question == self._question and len(self._answered) + len(self._missing) == 1
        return [] if is_the_title else [f"### {_plain(question)}"]

    def _list(self, statements: list[Statement]) -> str:
        return "\n".join(f"- {self._cited(each)}" for each in statements)

    def _cited(self, statement: Statement) -> str:
        """Return the statement with the marks of its sources, and record both as shown."""
        if statement not in self.statements:
            self.statements.append(statement)
        urls = dict.fromkeys(citation["url"] for citation in statement["citations"])
        marks = "".join(f"[{self._numbers.setdefault(url, len(self._numbers) + 1)}]" for url in urls)
        doubt = f" {_('(only partly supported)')}" if statement["verdict"] == "partial" else ""
        return f"{_plain(statement['text'])} {marks}{doubt}"

    def _source_lines(self) -> Iterator[str]:
        for number, entry in enumerate(self.sources, 1):
            facts = [
                _plain(entry["title"][:_LONGEST_TITLE]),
                (entry["published"] or "")[:10],
                autolink(entry["url"]),
            ]
            yield f"{number}. {' · '.join(filter(None, facts))}"


def _part(title: str, blocks: list[str]) -> list[str]:
    return [f"## {title}", *blocks] if any(blocks) else []


def _plain(text: str) -> str:
    """Return the text as one line that is neither markup nor a citation, as a page's own footnote mark would be."""
    return _LIKE_A_CITATION.sub(r"［\1］", escaped(" ".join(text.split()), starts_line=True))


def _name(entry: SourceEntry) -> str:
    return _plain(entry["title"][:_LONGEST_TITLE] or urlsplit(entry["url"]).netloc)


def _table_row(cells: tuple[str, ...]) -> str:
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def _why_unanswered(step: ResearchStep | None) -> str:
    if not step:
        return _("The research stopped before it searched for this.")
    if step.error_code:
        return _("The search for this failed (%(code)s), so there may be an answer.") % {
            "code": step.error_code
        }
    if not step.section:
        return _("What was found for this has been erased, because a document that it drew on was deleted.")
    if step.section["is_unsettled"]:
        return _("What was found could not be used, so there may be an answer. The notices say why.")
    return _("No source that was found answers this.")


def _why_short(reason: str) -> str:
    if reason == "finished":
        return ""
    failed = _("This research is incomplete: a search failed.")
    return {
        "max_credits": _("This research is incomplete: it reached max_credits."),
        "cancelled": _("This research is incomplete: it was cancelled."),
        "search_failed": failed,
        "no_search_worked": failed,
    }.get(reason, _("This research is incomplete: it was stopped (%(code)s).") % {"code": reason})
