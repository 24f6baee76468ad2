"""This module calls a language model on any OpenAI-compatible service."""

import json
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing, contextmanager
from typing import Any

import httpx2
import openai

from retrieval.models.dialect import TOKENS_FOR_THINKING, ChatBody, ChatDialect, Negotiation, changed
from retrieval.models.failures import complaint_in, describe, unavailable
from retrieval.models.reasoning import ChatReply, ReasoningHabits
from retrieval.models.service import DEFAULT_CONTEXT, ModelUnavailable, Service
from retrieval.models.tokens import estimated_tokens

# These limits were chosen by judgement.
_MOST_CHARACTERS = 20_000  # The longest answer.
_MOST_RECEIVED = 200_000  # Characters, reasoning included.
_TEMPLATE_TOKENS = 100  # For the role marks and preamble that a server adds.
_SHARE_FOR_REPLY = 0.25  # The most of the context that is kept from the prompt.
_SHARE_FOR_THINKING = 0.5  # The same, for a model whose reasoning needs room.
_LEAST_REPLY = 200  # Tokens that a prompt must leave.
# The library does not validate replies, so a malformed one fails where it is read.
_MALFORMED = (ValueError, TypeError, AttributeError, LookupError, RecursionError)


class LanguageModel:
    """This client raises `ModelUnavailable` for every failure. Callers set the deadline, so it never waits to retry."""

    def __init__(self, service: Service, http_client: httpx2.AsyncClient) -> None:
        self._service = service
        self._dialect = ChatDialect()
        self._habits = ReasoningHabits()
        # The library insists on a key, and would otherwise send the one in OPENAI_API_KEY.
        key = service.api_key or "none"
        self._client = openai.AsyncOpenAI(
            base_url=service.url, api_key=key, max_retries=0, http_client=http_client
        )

    async def close(self) -> None:
        await self._client.close()

    @property
    def concessions(self) -> list[str]:
        return [concession.name for concession in self._dialect.learnt]

    def room(self, instructions: str, max_tokens: int, schema: dict[str, Any] | None = None) -> int:
        """Return how many tokens of content fit beside these instructions and the reply."""
        context = self._service.context
        for_reply = min(max_tokens, int(context * _SHARE_FOR_REPLY))
        if self._habits.needs_room:
            for_reply = min(max_tokens + TOKENS_FOR_THINKING, int(context * _SHARE_FOR_THINKING))
        return context - for_reply - _prompt_tokens(_with_schema(instructions, schema), "")

    async def text(self, instructions: str, content: Any, **options: Any) -> str:
        return "".join([piece async for piece in self._answer(instructions, content, options, stream=False)])

    def pieces(self, instructions: str, content: Any, **options: Any) -> AsyncGenerator[str]:
        """Yield the reply as it comes. If it then fails, the caller must withdraw the pieces."""
        return self._answer(instructions, content, options, stream=True)

    async def json(
        self, instructions: str, content: Any, schema: dict[str, Any], **options: Any
    ) -> dict[str, Any]:
        """Return an object, which the caller must still check against the schema."""
        shape = {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}
        text = await self.text(_with_schema(instructions, schema), content, response_format=shape, **options)
        try:
            # Models wrap JSON in fences and pleasantries.
            found = json.JSONDecoder().raw_decode(text, text.index("{"))[0]
            json.dumps(found, ensure_ascii=False, allow_nan=False).encode()
        except _MALFORMED:
            raise ModelUnavailable("its reply is not a JSON object") from None
        return dict(found)

    async def tokens_read(self, instructions: str, content: str) -> int | None:
        """Return how much of a prompt the server says that it read."""
        reply = self._habits.new_reply(None, content)
        body = self._body(instructions, content, {"max_tokens": 16}, stream=False, to_think=False)
        async for _part in self._receive(body, reply):
            pass
        return reply.prompt_tokens

    async def _answer(
        self, instructions: str, content: Any, options: ChatBody, *, stream: bool
    ) -> AsyncGenerator[str]:
        effort, given = options.get("reasoning_effort"), ""
        for to_think in (self._habits.needs_room, True):
            body = self._body(instructions, content, options, stream=stream, to_think=to_think)
            reply = self._habits.new_reply(effort, _text_of(content))
            async with aclosing(self._receive(body, reply)) as parts:
                async for _part in parts:
                    text = reply.answer_so_far() if stream else ""
                    if len(given) < len(text) <= _MOST_CHARACTERS and text.startswith(given):
                        yield text[len(given) :]
                        given = text
            text = reply.answer()
            self._habits.note(effort, reply, is_json="response_format" in options)
            if to_think or given or not (reply.hit_limit and self._habits.needs_room):
                break
        self._require_whole(reply, text, given)
        if rest := text[len(given) :]:
            yield rest

    def _require_whole(self, reply: ChatReply, text: str, given: str) -> None:
        if not text:
            raise ModelUnavailable(f"empty reply (finish_reason: {reply.finish_reason})")
        if not reply.is_finished:
            raise ModelUnavailable(f"its reply was cut short (finish_reason: {reply.finish_reason})")
        if len(text) > _MOST_CHARACTERS:
            raise ModelUnavailable(f"its reply is over {_MOST_CHARACTERS} characters")
        if not text.startswith(given):
            raise ModelUnavailable("what it streamed turned out to be reasoning")
        # Ollama's only sign of a cut prompt is that its length is exactly the context's.
        if reply.is_from_ollama and reply.prompt_tokens in (DEFAULT_CONTEXT, self._service.context):
            raise ModelUnavailable(
                f"Ollama cut the prompt at {reply.prompt_tokens} tokens: raise OLLAMA_CONTEXT_LENGTH"
            )

    def _body(
        self, instructions: str, content: Any, options: ChatBody, *, stream: bool, to_think: bool
    ) -> ChatBody:
        context, size = self._service.context, _prompt_tokens(instructions, content)
        if size + _LEAST_REPLY > context:
            raise ModelUnavailable(f"a prompt of about {size} tokens is too long for KAIWU_LLM_CONTEXT")
        messages = [{"role": "system", "content": instructions}, {"role": "user", "content": content}]
        body = {"messages": messages, "stream": stream, **options}
        if "max_tokens" in body:
            body["max_tokens"] = min(body["max_tokens"], context - size) + to_think * TOKENS_FOR_THINKING
        if stream:
            body["stream_options"] = {"include_usage": True}
        if "max_completion_tokens" in self._service.extra_body:
            body["max_tokens"] = None
        return changed(body, self._service.extra_body)

    async def _receive(self, body: ChatBody, reply: ChatReply) -> AsyncGenerator[None]:
        """Fill in the reply, and yield whenever a stream has added to it."""
        with self._failures(body):
            response = await self._create(body)
            if not isinstance(response, openai.AsyncStream):
                choice = response.choices[0]
                # A whole HTTP reply was not broken off, so it needs no reason.
                _add(reply, choice.message, choice.finish_reason or "stop")
                _add_usage(reply, response)
                return
            async with response:
                async for chunk in response:
                    _add_usage(reply, chunk)
                    if choice := chunk.choices and chunk.choices[0]:
                        _add(reply, choice.delta, choice.finish_reason)
                        yield

    async def _create(self, body: ChatBody) -> Any:
        attempt = Negotiation(self._dialect, body)
        while True:
            fields = dict(attempt.body)
            messages, stream = fields.pop("messages"), fields.pop("stream")
            try:
                response = await self._client.chat.completions.create(
                    model=self._service.model, messages=messages, stream=stream, extra_body=fields
                )
            except (openai.BadRequestError, openai.UnprocessableEntityError) as refusal:
                if not attempt.concede(complaint_in(refusal.response.text)):
                    raise
            else:
                attempt.succeed()
                return response

    @contextmanager
    def _failures(self, body: ChatBody) -> Iterator[None]:
        try:
            yield
        except (openai.OpenAIError, httpx2.HTTPError) as error:
            if isinstance(error, openai.APIStatusError):
                explanation = f"HTTP {error.status_code}: {complaint_in(error.response.text)}"
            else:
                explanation = describe(error)
            sent = _text_of(body["messages"][1]["content"])
            raise unavailable(explanation, self._service, [sent]) from None
        except _MALFORMED:
            raise ModelUnavailable("its reply is not a chat completion") from None


def _add(reply: ChatReply, message: Any, finish_reason: str | None) -> None:
    reply.content += (message and message.content) or ""
    reply.reasoned_apart |= any(getattr(message, name, None) for name in ("reasoning_content", "reasoning"))
    reply.finish_reason = finish_reason or reply.finish_reason
    if len(reply.content) > _MOST_RECEIVED:
        raise ModelUnavailable(f"its reply is over {_MOST_RECEIVED} characters")


def _add_usage(reply: ChatReply, response: Any) -> None:
    if usage := response.usage:
        reply.prompt_tokens = usage.prompt_tokens
        reply.reasoned_apart |= bool(getattr(usage.completion_tokens_details, "reasoning_tokens", 0))
        reply.is_from_ollama = response.system_fingerprint == "fp_ollama"


def _with_schema(instructions: str, schema: dict[str, Any] | None) -> str:
    if not schema:
        return instructions
    shown = json.dumps(schema, ensure_ascii=False)
    return f"{instructions}\nReply with one JSON object and nothing else. Its schema: {shown}"


def _prompt_tokens(instructions: str, content: Any) -> int:
    return _TEMPLATE_TOKENS + estimated_tokens(instructions) + estimated_tokens(_text_of(content))


def _text_of(content: Any) -> str:
    """Return nothing for an image, whose size in tokens depends on the model."""
    return content if isinstance(content, str) else ""
