"""Orders results by how well their words match, with the engines' rank as a prior."""

from dataclasses import replace

from retrieval.bm25 import Terms, scores
from search.results import Result

_PRIOR_SHARE = 0.35


def rank(terms: Terms, results: list[Result]) -> list[Result]:
    matches = scores(terms, [f"{result.title}\n{result.snippet}" for result in results]).tolist()
    scored = [
        replace(result, score=round((1 - _PRIOR_SHARE) * match + _PRIOR_SHARE * result.rank**-0.5, 4))
        for result, match in zip(results, matches, strict=True)
    ]
    return sorted(scored, key=lambda result: -result.score)
