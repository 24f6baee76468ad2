"""These functions render an OCR job for its caller."""

from typing import Any

import orjson
from django.conf import settings
from django.utils import translation

from billing.units import as_credits
from knowledge.adding.saving import ItemResult
from knowledge.scans.models import OcrJob


def kept_result(result: ItemResult) -> dict[str, Any]:
    """Return the result as JSON in each language, since a later reader may ask for any."""
    kept: dict[str, Any] = {"status": result.status}
    for language, _name in settings.LANGUAGES:
        with translation.override(language):
            entry = result.as_json()
            entry.pop("title", None)  # It is the document's own text, which a delete must take away.
            kept[language] = orjson.loads(orjson.dumps(entry, default=str))
    return kept


def described(job: OcrJob) -> dict[str, Any]:
    return {
        "id": job.uid,
        "name": job.name,
        "status": job.status,
        "stop_reason": job.stop_reason or None,
        "pages": {"done": job.pages_done, "total": len(job.numbers)},
        "credits_spent": as_credits(job.spent),
        "result": job.result.get(translation.get_language()) or job.result.get(settings.LANGUAGE_CODE),
        "created_at": job.created_at,
        "finished_at": job.finished_at,
    }
