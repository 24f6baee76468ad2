"""A language model behind any OpenAI-compatible service."""

import json
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing, contextmanager
from typing import Any

import httpx2
import openai

from retrieval.models.service import ModelUnavailable, Service
from retrieval.visible import visible

_MOST_CHARACTERS = 20_000
_TOKENS_FOR_THINKING = 8000
# How OpenAI, and the servers that word it otherwise, say that the model itself ended its reply.
_FINISHED = frozenset({"stop", "eos", "eos_token", "stop_sequence", "end_turn"})


class LanguageModel:
    """Every failure is `ModelUnavailable`. Callers set the deadline, so nothing is retried after a wait."""

    def __init__(self, service: Service, http_client: httpx2.AsyncClient) -> None:
        self._model = service.model
        self._name_of_limit = "max_tokens"
        self._thinks = False
        # The library insists on a key, and would otherwise send the one in OPENAI_API_KEY.
        key = service.api_key or "none"
        self._client = openai.AsyncOpenAI(
            base_url=service.url, api_key=key, max_retries=0, http_client=http_client
        )

    async def close(self) -> None:
        await self._client.close()

    async def text(self, instructions: str, content: Any, **wishes: Any) -> str:
        had_room = self._thinks
        with _failures():
            choice = (await self._create(instructions, content, wishes, stream=False)).choices[0]
            text = _without_thinking(choice.message.content or "").strip()
        self._thinks |= choice.finish_reason == "length" and not text
        if not text and self._thinks and not had_room:
            return await self.text(instructions, content, **wishes)
        # A whole HTTP reply was not broken off, so it needs no reason.
        _require_whole(text, choice.finish_reason or "stop")
        return text

    async def pieces(self, instructions: str, content: Any, **wishes: Any) -> AsyncGenerator[str]:
        """Yield the reply as it comes. If it then fails, the caller must withdraw the pieces."""
        received, text, reason, had_room = "", "", None, self._thinks
        with _failures():
            async with await self._create(instructions, content, wishes, stream=True) as stream:
                async for chunk in stream:
                    if not (choice := chunk.choices and chunk.choices[0]):
                        continue
                    received += (choice.delta and choice.delta.content) or ""
                    reason, given = choice.finish_reason or reason, len(text)
                    text = "" if "<think>".startswith(received.lstrip()) else _without_thinking(received)
                    if len(text) > _MOST_CHARACTERS:
                        break
                    if len(text) > given:
                        yield text[given:]
        self._thinks |= reason == "length" and not text
        if not text and self._thinks and not had_room:
            async with aclosing(self.pieces(instructions, content, **wishes)) as again:
                async for piece in again:
                    yield piece
        else:
            _require_whole(text, reason)

    async def json(
        self, instructions: str, content: Any, schema: dict[str, Any], **wishes: Any
    ) -> dict[str, Any]:
        """An object, which the caller must still check against the schema."""
        shape = {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}
        instructions += "\nReply with one JSON object and nothing else. Its schema: "
        instructions += json.dumps(schema, ensure_ascii=False)
        text = await self.text(instructions, content, response_format=shape, **wishes)
        with _failures():
            # Models wrap JSON in fences and pleasantries.
            found = json.JSONDecoder().raw_decode(text, text.index("{"))[0]
            json.dumps(found, ensure_ascii=False, allow_nan=False).encode()
            return dict(found)

    async def _create(self, instructions: str, content: Any, wishes: dict[str, Any], *, stream: bool) -> Any:
        messages: Any = [{"role": "system", "content": instructions}, {"role": "user", "content": content}]
        sent = dict(wishes)
        if "max_tokens" in sent:
            sent[self._name_of_limit] = sent.pop("max_tokens") + self._thinks * _TOKENS_FOR_THINKING
        try:
            return await self._client.chat.completions.create(
                model=self._model, messages=messages, stream=stream, **sent
            )
        except (openai.BadRequestError, openai.UnprocessableEntityError) as refusal:
            if not wishes:
                raise
            # OpenAI's newer models refuse max_tokens, and not every other server knows its successor.
            if "max_tokens" in sent and "max_completion_tokens" in refusal.message:
                self._name_of_limit = "max_completion_tokens"
            else:
                wishes = {}  # Services differ in the optional parameters that they take.
        return await self._create(instructions, content, wishes, stream=stream)


def _require_whole(text: str, finish_reason: object) -> None:
    if not text:
        raise ModelUnavailable("empty reply")
    if len(text) > _MOST_CHARACTERS:
        raise ModelUnavailable(f"its reply is over {_MOST_CHARACTERS} characters")
    if str(finish_reason).lower() not in _FINISHED:
        raise ModelUnavailable(f"its reply was cut short (finish_reason: {finish_reason})")


def _without_thinking(text: str) -> str:
    is_thinking = text.lstrip().startswith("<think>")
    return visible(text.partition("</think>")[2].lstrip() if is_thinking else text)


@contextmanager
def _failures() -> Iterator[None]:
    try:
        yield
    except openai.APIStatusError as error:
        raise ModelUnavailable(f"HTTP {error.status_code}") from None
    # The library does not validate replies, so a malformed one fails where it is read.
    except (
        openai.OpenAIError,
        httpx2.HTTPError,
        ValueError,
        TypeError,
        AttributeError,
        LookupError,
        RecursionError,
    ) as error:
        raise ModelUnavailable(type(error).__name__) from None
