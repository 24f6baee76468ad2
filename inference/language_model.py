"""This module gives each task the operator's language model, with a deadline."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from django.conf import settings
from django.utils.translation import gettext_lazy as _

from core.errors import ApiError, fill
from core.http import new_service_client, proxy_for
from core.resources import PerLoop
from retrieval.models.service import ModelUnavailable, Service

if TYPE_CHECKING:
    from retrieval.llm import LanguageModel

logger = logging.getLogger(__name__)


def _connect(service: Service | None) -> "LanguageModel":
    assert service
    from retrieval.llm import LanguageModel  # A server without one is spared the second that this takes.

    return LanguageModel(service, new_service_client(proxy_for(service.url)))


_text = PerLoop(lambda: _connect(settings.KAIWU_LLM), lambda model: model.close())
_vision = PerLoop(lambda: _connect(settings.KAIWU_VISION), lambda model: model.close())


def require_language_model(option: str) -> None:
    if not settings.KAIWU_LLM:
        message = _(
            "%(option)s needs a language model. The operator can set KAIWU_LLM_BASE_URL and KAIWU_LLM_MODEL."
        )
        raise ApiError("not_configured", fill(message, option=option))


@asynccontextmanager
async def language_model(*, vision: bool = False) -> AsyncIterator["LanguageModel"]:
    """Yield the model. The block has one deadline, and raises `ModelUnavailable` if it is late or fails."""
    try:
        async with asyncio.timeout(settings.KAIWU_LLM_TIMEOUT):
            yield (_vision if vision else _text).get()
    except (TimeoutError, ModelUnavailable) as error:
        reason = str(error) or f"no whole reply within KAIWU_LLM_TIMEOUT ({settings.KAIWU_LLM_TIMEOUT:g} s)"
        logger.warning("The language model failed: %s", reason)
        raise ModelUnavailable(reason) from error
