"""Words pick the candidates that the reranker reads, and each candidate is described by a few features."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from retrieval.bm25 import Floats, rarity
from retrieval.chinese import fold
from search.answers.candidates import Candidate, SourceText, candidates_in
from search.answers.offices import has_other_office
from search.answers.question import Question, has_name
from search.answers.scope import has_other_quarter, has_other_scope, is_only_old_plan

_READ = 8  # Candidates. With the passages around the best, these hold 98% of DRCD's answers.
# The rest were chosen by judgement.
_MORE_READ = 10  # Candidates that are also read when words say little: in a paraphrase or a translation.
_FEW_WORDS = 0.3  # The share of the question's terms below which words say little.
_LEAST_RARITY = 0.5  # Among a few sentences, even a term that they all have must count.
_SHARE_OF_HEADING = 0.5  # What a term counts for if it is in the heading and not in the sentence.
_TIE_BREAK = 0.1  # Of the question's terms, for being in the snippet or under a heading that has them.
_PASSAGE_REACH = 500  # Characters on either side of a candidate.
_WIDEST_LEAD = 0.3  # Of the question's terms. A passage that leads or lags by more is judged no differently.
_WORDS_OF_TRANSLATION = 0.4  # The share credited to a candidate in another language, which can share none.

_REFERS_BACK = re.compile(r"[这该此]|[前后]者|同年|^[他她它其]|^(?:this|that|these|it|he|she|they)\b")


@dataclass(frozen=True)
class Shortlist:
    candidates: list[Candidate]
    features: dict[str, Floats]  # Each has a value for every candidate.


class Pool:
    """A pool holds every candidate in the sources.

    The order of the sources plays no part, since it may differ between one search and its repeat.
    """

    def __init__(
        self,
        question: Question,
        sources: Sequence[SourceText],
        allows: Callable[[Candidate], bool] = lambda _: True,
    ) -> None:
        self.question, self.sources, self._allows = question, sources, allows
        order = sorted(range(len(sources)), key=lambda index: (sources[index].title, sources[index].text))
        self.found = [each for index in order for each in candidates_in(question, index, sources[index])]
        self._places = {each: at for at, each in enumerate(self.found)}
        self._naming = {
            each.source for each in self.found if any(question.names_in(question.terms.fold(each.context)))
        }
        self._words = _shared_words(question, self.found, self._naming)

    def likeliest(self) -> Shortlist:
        """Return the candidates that are worth the reranker's time."""
        pool, words = self.found, self._words
        is_shown = np.array([each.is_shown for each in pool])
        promise = words["own_words"] + words["near_words"] + _TIE_BREAK * (is_shown + words["heading_words"])
        # Of a sentence that is repeated, only the copy in the best context is read.
        rising = np.argsort(promise, kind="stable").tolist()
        distinct = {pool[at].text: at for at in rising if self._allows(pool[at])}.values()
        ranked = sorted(distinct, key=lambda at: (-promise[at], at))
        allowed = [at for at in ranked if self.allows(pool[at])]
        picked, rest = allowed[:_READ], allowed[_READ:]
        has_few_words = words["near_words"].max(initial=0) < _FEW_WORDS
        unspoken = [at for at in rest if has_few_words or words["is_foreign"][at]]
        # The search chose its snippets by meaning, so they are the best guide that is left.
        picked += sorted(unspoken, key=lambda at: not is_shown[at])[:_MORE_READ]
        # Nor may sentences that merely repeat the query crowd a result's snippet out.
        snippets = [" ".join("".join(source.shown[:1]).split()) for source in self.sources]
        in_snippet = [at for at in allowed if pool[at].text in snippets[pool[at].source]]
        heard = {pool[at].source for at in in_snippet if at in picked}
        unheard = {pool[at].source: at for at in reversed(in_snippet) if pool[at].source not in heard}
        picked += sorted(unheard.values(), key=lambda at: (-promise[at], at))[:_MORE_READ]
        return self.described([pool[at] for at in picked])

    def described(self, candidates: list[Candidate]) -> Shortlist:
        places = [self._places[each] for each in candidates]
        features = {name: values[places] for name, values in self._words.items()}
        for name in ("own_words", "near_words", "passage_words"):
            features[name] = np.maximum(features[name], _WORDS_OF_TRANSLATION * features["is_foreign"])
        features["is_reworded"] = np.maximum(features["is_foreign"], self.question.is_everyday)
        return Shortlist(candidates, features | _checks(self.question, candidates, self.sources))

    def allows(self, candidate: Candidate) -> bool:
        # Beside a source that names the subject, a sentence with other names, in a source that never does, is about
        # something else. One with no names may be a company's own page, which need not say whose it is.
        is_elsewhere = self._naming and candidate.source not in self._naming
        if is_elsewhere and self.question.is_in_language_of(candidate.context) and has_name(candidate.text):
            return False
        return _may_answer(self.question, candidate) and self._allows(candidate)


def _shared_words(question: Question, pool: list[Candidate], naming: set[int]) -> dict[str, Floats]:
    def holds(texts: list[str]) -> Floats:
        return np.minimum(question.terms.count_in(texts), 1)

    def share(held: Floats) -> Floats:
        weights = rarity(own) + _LEAST_RARITY
        return np.asarray(held @ weights / (weights.sum() or 1))

    # A question's words are in an FAQ's heading, and not in the text that answers it.
    texts = [f"{each.heading} {each.text}" if each.is_under_question else each.text for each in pool]
    own = holds(texts)
    headed = holds([each.heading for each in pool])
    near = holds([each.context for each in pool])
    # A long page has most of any question's words somewhere, so only those in the same passage count.
    places = np.array([(each.source << 32) + each.span[0] for each in pool], np.int64)
    order = np.argsort(places)
    totals = np.vstack([np.zeros(near.shape[1]), near[order].cumsum(axis=0)])
    first, stop = (
        np.searchsorted(places[order], places + reach) for reach in (-_PASSAGE_REACH, _PASSAGE_REACH)
    )
    in_passage = np.minimum(totals[stop] - totals[first], 1)
    is_foreign = np.array([not question.is_in_language_of(each.context) for each in pool], np.float64)
    # An old plan has all the question's words, and must not make what came of it seem a poor match.
    is_rival = np.array([not is_only_old_plan(question.folded, fold(each.text)) for each in pool], np.float64)
    lead = _lead(share(in_passage) * is_rival, [each.source for each in pool], naming)
    return {
        "own_words": share(np.maximum(own, _SHARE_OF_HEADING * headed)),
        "heading_words": share(headed),
        "is_foreign": is_foreign,
        "near_words": share(near),
        "passage_words": share(in_passage),
        "passage_lead": lead * (1 - is_foreign),
    }


def _lead(shares: Floats, sources: list[int], naming: set[int]) -> Floats:
    """Return how far each share is ahead of the best in any other source. A passage that answers stands out.

    If some sources are `naming` the question's subject, the rest are no rivals.
    """
    rivalling, places = shares * [not naming or each in naming for each in sources], np.array(sources)
    rivals = {source: rivalling[places != source].max(initial=0) for source in set(sources)}
    leads = shares - [rivals[source] for source in sources]
    return np.asarray(np.clip(leads, -_WIDEST_LEAD, _WIDEST_LEAD))


def _may_answer(question: Question, candidate: Candidate) -> bool:
    """However well it reads, a sentence about another year, code, office, body or place is about something else."""
    own, near = fold(candidate.text), fold(f"{candidate.heading} {candidate.before} {candidate.text}")
    headed = f"{fold(candidate.heading)} {own}"
    return not (
        (question.has_other_year(own) and question.has_other_year(near))
        or question.has_other_member(fold(candidate.before) + own if _REFERS_BACK.match(own) else own, near)
        or (question.has_other_code(own) and question.lacks_code(headed))
        or question.has_other_district(own, near)
        or (has_other_quarter(question.folded, own) and has_other_quarter(question.folded, headed))
        or (
            question.office
            and question.is_in_language_of(own)
            and has_other_office(question.office, own, fold(candidate.context))
        )
        or is_only_old_plan(question.folded, own)
        or question.has_other_body(own, near)
        or question.has_other_place(
            candidate.text, f"{candidate.heading} {candidate.before} {candidate.text}"
        )
    )


def _checks(
    question: Question, candidates: list[Candidate], sources: Sequence[SourceText]
) -> dict[str, Floats]:
    # A page is too long to vouch for a sentence by a name that is anywhere in it.
    around = [question.terms.fold(each.surroundings(sources[each.source])) for each in candidates]
    lacks_name = [
        question.is_in_language_of(each.context) and not all(question.names_in(text))
        for each, text in zip(candidates, around, strict=True)
    ]
    lacks_figure = [
        question.lacks_code(text) or any(year not in text for year in question.years) for text in around
    ]
    return {
        "lacks_name": np.array(lacks_name, np.float64),
        "lacks_year_or_code": np.array(lacks_figure, np.float64),
        "lacks_kind": np.array([question.lacks_kind(each.text) for each in candidates], np.float64),
        "has_other_scope": np.array(
            [has_other_scope(question.folded, fold(each.text)) for each in candidates], np.float64
        ),
        "is_cut": np.array([each.is_cut for each in candidates], np.float64),
        "refers_back": np.array(
            [bool(_REFERS_BACK.search(fold(each.text))) for each in candidates], np.float64
        ),
    }
