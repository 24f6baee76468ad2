"""A candidate for the answer is a whole thought: a sentence, a section's opening or a table's row."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from retrieval.chinese import fold
from retrieval.judge.cues import DENIES_THAT, MYTH_HEADING
from retrieval.passages import best_passages
from search.answers.outline import LineRole, OutlineLine, Span, markdown_lines, snippet_lines
from search.answers.question import Question
from search.answers.rows import without_other_rows

# These sizes were chosen by judgement.
_READ_WHOLE = 8000  # Characters. Of a longer text, only the surroundings of the likely places are read.
_SURROUNDINGS = 1000  # Characters on either side of a likely place.
_PLACES = 4  # The passages of a long text, found by their words, that count as likely places.
_LONGEST_SEARCHED = 500_000  # Characters. In a longer text, the search's own passages are the only places.
_LONGEST_THOUGHT = 480  # Bytes that a section's opening, or a lead-in with its list, may grow to.
_PASSAGE = 680  # Bytes. A passage that has grown past this takes no more sentences.
_SHORTEST = 12  # Bytes. Anything shorter is a label, unless it answers a question.
_LONGEST_TITLE = 60  # Characters.
_RESTATES = 0.75  # The share of the question's terms that makes a heading the question itself.

_PLAIN_RUN = re.compile(r"\w[\w ，、,]{7,40}")
_FINISHED = re.compile(r"""(?:[。！!」”"]|(?<!\d)\.|[a-z] \$?[\d,.]+\.)$""")


@dataclass(frozen=True, slots=True)
class SourceText:
    title: str
    text: str
    is_markdown: bool  # If not, it is an engine's snippet.
    shown: Sequence[str] = ()  # The snippet, then any passages that the search chose.


@dataclass(frozen=True, slots=True)
class Candidate:
    source: int  # Its result's index.
    text: str  # What the answer would quote.
    span: Span  # In the source's text.
    heading: str  # The source's title, and the heading above.
    before: str
    after: str
    is_shown: bool
    is_under_question: bool
    is_cut: bool  # It is the end of a snippet, which stops in mid-sentence.

    @property
    def context(self) -> str:
        return f"{self.heading} {self.before} {self.text} {self.after}"

    def surroundings(self, source: SourceText) -> str:
        start, end = self.span
        return f"{self.context} {source.text[max(start - _SURROUNDINGS, 0) : end + _SURROUNDINGS]}"

    def overlaps(self, other: "Candidate") -> bool:
        return self.source == other.source and self.span[0] < other.span[1] and other.span[0] < self.span[1]

    def adjoins(self, other: "Candidate") -> bool:
        return self.source == other.source and self.text in (other.before, other.after)


def candidates_in(question: Question, index: int, source: SourceText) -> Iterator[Candidate]:
    shown = [span for text in source.shown if (span := _find(text, source.text))]
    if source.is_markdown:
        lines = list(markdown_lines(source.text, _regions(question, source.text, shown)))
        lines = list(without_other_rows(question, source.title, lines))
    else:
        lines = list(snippet_lines(source.text))
    title, heading = source.title[:_LONGEST_TITLE], ""
    for at, line in enumerate(lines):
        if line.role in (LineRole.HEADING, LineRole.QUESTION):
            # Every sentence would seem to answer a heading that asks the question. Only its opening gets it.
            heading = "" if _asks(question, line) else line.text
            continue
        previous = lines[at - 1] if at else None
        asked = previous.text if previous and _asks(question, previous) else ""
        thought = _thought(lines[at : at + 12], sentences=2 if asked else 1)
        if previous and _sets_out_myth(question, previous):
            continue  # The page sets this out only to deny it.
        text = _joined(thought)
        if question.has_other_year(fold(heading)) and question.has_other_year(
            fold(f"{title} {heading} {text}")
        ):
            continue
        if asked or len(text.encode()) >= _SHORTEST:
            following = lines[at + len(thought) : at + len(thought) + 1]
            is_prose = line.role is not LineRole.ROW  # The rows around a row are about other things.
            yield Candidate(
                source=index,
                text=text,
                span=(line.start, thought[-1].end),
                heading=" ".join(dict.fromkeys(filter(None, [title, asked or heading]))),
                before=previous.text if previous and is_prose else "",
                after=following[0].text if following and is_prose else "",
                is_shown=any(start < line.end and line.start < end for start, end in shown),
                is_under_question=bool(asked),
                is_cut=not source.is_markdown and not _FINISHED.search(text),
            )


def passage_around(centre: Candidate, found: Sequence[Candidate]) -> list[Candidate]:
    """Return the candidate with the sentences on either side of it, under the same heading."""
    first = last = found.index(centre)

    def continues(at: int) -> bool:
        if not 0 < at < len(found) or sum(len(x.text.encode()) for x in found[first : last + 1]) > _PASSAGE:
            return False
        earlier, later = found[at - 1 : at + 1]
        is_apart = earlier.overlaps(later) or earlier.heading != later.heading or not later.before
        return earlier.source == later.source and not is_apart

    while continues(first) or continues(last + 1):
        first -= continues(first)
        last += continues(last + 1)
    return list(found[first : last + 1])


def _sets_out_myth(question: Question, line: OutlineLine) -> bool:
    is_label = line.role is LineRole.HEADING or line.text.endswith((":", "："))
    return bool(
        is_label and MYTH_HEADING.fullmatch(fold(line.text)) and not question.terms.share_in(line.text)
    )


def _asks(question: Question, line: OutlineLine) -> bool:
    return line.role is LineRole.QUESTION or (
        line.role is LineRole.HEADING and question.terms.share_in(line.text) >= _RESTATES
    )


def _thought(lines: list[OutlineLine], sentences: int) -> list[OutlineLine]:
    """Take this many sentences, and the list or code that the last one opens or belongs to."""
    taken = lines[:1]
    takes_items = sentences > 1 and lines[0].role is LineRole.ITEM
    for line in lines[1:]:
        leads_in = taken[-1].text.endswith((":", "："))
        takes_items |= leads_in
        continues = line.role is LineRole.SENTENCE and taken[-1].role is LineRole.SENTENCE
        is_denial = line.role is LineRole.SENTENCE and DENIES_THAT.match(fold(line.text))
        belongs = (
            is_denial
            or (line.role is LineRole.ITEM and takes_items)
            or (continues and (leads_in or len(taken) < sentences))
        )
        if not belongs or (len(_joined([*taken, line]).encode()) > _LONGEST_THOUGHT and not is_denial):
            break
        taken.append(line)
    return taken


def _joined(lines: list[OutlineLine]) -> str:
    return re.sub(r"(?<=[。！：；]) ", "", " ".join(line.text for line in lines))


def _regions(question: Question, text: str, shown: list[Span]) -> list[Span]:
    if len(text) <= _READ_WHOLE:
        return [(0, len(text))]
    if len(text) <= _LONGEST_SEARCHED:
        # The search's passages vary with the reranker's load, so they are left out where that is cheap.
        shown = [
            *shown[:1],
            *((each.start, each.end) for each in best_passages(question.terms, text, _PLACES)),
        ]
    regions: list[Span] = []
    for start, end in sorted(shown):
        start, end = _edge(text, start - _SURROUNDINGS), _edge(text, end + _SURROUNDINGS)
        regions.append((regions.pop()[0] if regions and start <= regions[-1][1] else start, end))
    return regions


def _edge(text: str, near: int) -> int:
    """Return the next place where a sentence starts, so that no region holds part of one."""
    if near <= 0:
        return 0
    found = re.compile(r"\n\n|[。！？]|\.\s|\|\n").search(text, near, near + _SURROUNDINGS)
    return found.end() if found else min(near, len(text))


def _find(passage: str, markdown: str) -> Span | None:
    """Locate a passage of a page's plain text in its Markdown, by a run of words that has no markup."""
    if passage and (start := markdown.find(passage)) >= 0:
        return start, start + len(passage)
    for run in sorted(_PLAIN_RUN.finditer(passage), key=lambda run: -len(run[0]))[:5]:
        if (at := markdown.find(run[0])) >= 0:
            return max(at - run.start(), 0), at - run.start() + len(passage)
    return None
