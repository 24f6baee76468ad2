"""Below `advanced` depth, images come from the engines' image search."""

from dataclasses import replace

from django.utils.translation import gettext_lazy as _

from extraction.document import Image
from retrieval.bm25 import Terms
from search.sources.base import SourceQuery, SourceReport
from search.sources.web.calling.gathering import Gathering
from search.sources.web.engines.base import EngineHit

_MOST_IMAGES = 10  # In one reply, by judgement.


async def search_images(query: SourceQuery) -> SourceReport:
    def is_allowed(hit: EngineHit) -> bool:
        # Nobody reads a notice before looking at a picture, so safe search leaves out the unconfirmed.
        return bool(hit.image) and not hit.unfiltered and query.filters.on_allowed_site(hit.url)

    asked = replace(query.plan.queries[0], category="images", time_range=None, interval=None)
    gathered = await Gathering(query.scorer.organisation_id, 1, is_allowed).ask([asked])
    if gathered.outage:
        return SourceReport(gaps=[_("The image search failed, so there are no images.")])
    allowed = [hit for each in gathered.replies for hit in each.reply.hits if is_allowed(hit)]
    if not (hits := _relevant(allowed, query.subject.terms)):
        return SourceReport(
            notices=[_("The image search found no image that fits the query and its filters.")]
        )
    images = {hit.image: Image(hit.image, hit.title or None) for hit in hits if hit.image}
    return SourceReport(images=list(images.values())[:_MOST_IMAGES])


def _relevant(hits: list[EngineHit], terms: Terms) -> list[EngineHit]:
    """Keep those whose captions hold over half as much of the query as the best caption does."""
    best = max((terms.share_in(hit.text) for hit in hits), default=0)
    return [hit for hit in hits if terms.occur_in(hit.text) and terms.share_in(hit.text) > best / 2]
