"""This module writes a search's outcome as the assistant's message."""

import re
from urllib.parse import quote

from django.utils import translation
from django.utils.translation import gettext as _

from compat.base import Fields
from core.api.views import to_json
from search.answers.citations import MARK, cited
from search.api.replies import all_notices, answer_citations
from search.operation import SearchOutcome
from search.results import Result

_NEAREST_RESULTS = 3  # They are listed when there is no answer.
# An application would load a picture unasked, whether it is written in Markdown or as a tag.
_BEFORE_AN_ADDRESS = re.compile(r"(?<=\])(?=\([^)]{0,2000}[/:\\&])")
_DEFINITION = re.compile(r"(?<=\])(?=:\s*\S*[/\\&])")
_TAG = re.compile(r"<(?=script|style|[a-z]\w*[\s/][^=]{0,2000}=)", re.I)
_PUNCTUATION = re.compile(r"[\\`*_\[\]<>&]")


def inert(text: str) -> str:
    """Disarm an answer's links, pictures and HTML. There are no backslashes, which would show inside code."""
    return _TAG.sub("＜", _DEFINITION.sub(" ", _BEFORE_AN_ADDRESS.sub(" ", text)))


def in_language_of(outcome: SearchOutcome) -> translation.override:
    """A chat application sends no `Accept-Language` of its user's, so the question's language is used."""
    return translation.override(outcome.findings.locale.interface_language)


def structured_message(outcome: SearchOutcome, reply_type: str) -> Fields:
    if reply_type == "json_object":
        value = {"answer": outcome.answer and outcome.answer.text, "citations": answer_citations(outcome)}
        return {"content": to_json(value).decode()}
    if outcome.output is None:
        return {"content": None, "refusal": " ".join(map(str, all_notices(outcome)))}
    return {"content": to_json(outcome.output).decode()}


def closing_text(outcome: SearchOutcome, question: str) -> str:
    """Return what follows the answer: its sources, and what the reader should know of how it was made."""
    results, notes = outcome.findings.results, list(map(str, all_notices(outcome)))
    if outcome.request.query != question:
        notes.insert(0, _("Searched for: %(query)s") % {"query": outcome.request.query})
    if outcome.answer:
        blocks = ["", *_listed(_("Sources:"), cited(outcome.answer.text, results), results)]
    else:
        blocks = [_("I found no answer to this question.")]
        blocks += _listed(_("The nearest results:"), results[:_NEAREST_RESULTS], results)
    return "\n\n".join([*blocks, *(f"> {_as_text(note)}" for note in notes)])


def annotations(answer: str, results: list[Result], offset: int) -> list[Fields]:
    """Return one for each mark such as `[1]`. Offsets count code points, and the answer begins at `offset`."""
    return [
        {
            "type": "url_citation",
            "url_citation": {
                "start_index": offset + mark.start(1) - 1,
                "end_index": offset + mark.end(),
                "url": result.url,
                "title": result.title,
            },
        }
        for mark in MARK.finditer(answer)
        for result in results[int(mark[1]) - 1 : int(mark[1])]
    ]


def _listed(heading: str, shown: list[Result], results: list[Result]) -> list[str]:
    lines = [f"- [{n}] {_link(result)}" for n, result in enumerate(results, 1) if result in shown]
    return [heading, "\n".join(lines)] if lines else []


def _link(result: Result) -> str:
    address = quote(result.url, safe="%/:?#@!$&'*+,;=")
    return f"[{_as_text(result.title or result.url)}]({address})"


def _as_text(text: str) -> str:
    return _PUNCTUATION.sub(r"\\\g<0>", " ".join(text.split()))
