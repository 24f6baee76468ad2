"""A search's subject is what its results are judged against."""

from dataclasses import dataclass

from retrieval.bm25 import Terms
from retrieval.chinese import has_han
from retrieval.glossary import Glossary
from search.planning.intent import Intent, without_recency
from search.request import SearchRequest


@dataclass(frozen=True, slots=True)
class Subject:
    terms: Terms  # The query as it was typed.
    aim: Terms  # The query without words such as "latest", followed by the objective.
    is_open: bool  # Any news will do, so nothing is off the topic.

    @classmethod
    def of(cls, request: SearchRequest, intent: Intent, glossary: Glossary) -> "Subject":
        terms = Terms(request.query, glossary)
        topic = without_recency(request.query) if intent.time_range or intent.news else request.query
        aim = " ".join(filter(None, [topic or request.query, request.objective]))
        return cls(terms, terms if aim == request.query else Terms(aim, glossary), is_open=not topic)

    def may_be_in(self, text: str) -> bool:
        """Return False if the text shares no term with the query. Two Latin texts may use synonyms, so they pass."""
        return self.is_open or not (has_han(self.terms.query) or has_han(text)) or self.terms.occur_in(text)
