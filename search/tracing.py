"""What the request log keeps of a search: its plan, and each engine's outcome."""

from billing.trace import Trace
from search.planning.plan import SearchPlan
from search.request import SearchRequest
from search.sources.web.calling.gathering import Gathering


def note_search(trace: Trace, request: SearchRequest, plan: SearchPlan, gathering: Gathering) -> None:
    """Engines name a variant by its place, so that the words can be left out."""

    outcomes = gathering.outcomes
    asked = (query for _engine, query, *_ending in outcomes if query)
    variants = trace.wording["variants"] = list(
        dict.fromkeys(query.text for query in (*plan.queries, *asked))
    )
    trace.notes["plan"] = {
        "search_depth": request.depth,
        "sources": " ".join(sorted(request.sources)),
        "lang": plan.locale.tag,
        "category": request.category or ("news" if plan.intent.news else "general"),
        "time_range": request.time_range or plan.intent.time_range or "all",
        "max_results": request.max_results,
    }
    trace.notes["engines"] = [
        (engine, query and variants.index(query.text), query and query.category, *ending)
        for engine, query, *ending in outcomes
    ]
