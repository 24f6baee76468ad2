"""A result's evidence is its most telling sentence, with offsets that slice back to it exactly."""

from dataclasses import replace

from retrieval.bm25 import Terms
from retrieval.passages import best_sentence
from search.results import Result


def with_quote(result: Result, terms: Terms, form: str | None) -> Result:
    body = result.body(form)
    if result.passages:
        # The passages may have been cut from the page's text, and the offsets be wanted in its Markdown.
        sentence = best_sentence(terms, result.passages[0].text)
        if sentence and (start := body.find(sentence.text)) >= 0:
            return replace(result, quote=replace(sentence, start=start, end=start + len(sentence.text)))
    return replace(result, quote=best_sentence(terms, body))
