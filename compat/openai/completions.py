"""This module renders a completion, whole or as a stream's chunks."""

import time

from django.utils.translation import gettext as _

from billing.admission import Receipt
from compat.base import Fields
from compat.openai import messages
from compat.openai.requests import Chat
from core.api.views import data_event, present
from retrieval.models.tokens import estimated_tokens
from search.api.replies import all_notices
from search.operation import SearchOutcome


class Completion:
    """A completion renders one reply, and remembers what it streamed, since a chat's text cannot be taken back."""

    def __init__(self, chat: Chat, request_id: str) -> None:
        self._chat = chat
        self._head = {"id": f"chatcmpl-{request_id}", "created": int(time.time()), "model": chat.model}
        self._withdrawn = ""  # All that was sent before the answer that stands.
        self._answer = ""
        self._withdrawal = ""

    def whole(self, outcome: SearchOutcome, receipt: Receipt) -> Fields:
        self._answer = messages.inert(outcome.answer.text) if outcome.answer else ""
        message, extras = self._ending(outcome, receipt)
        if self._chat.reply_type == "text":
            message["content"] = self._answer + message["content"]
        return self._whole(message, extras)

    def said(self, text: str) -> Fields:
        """Return a reply that needed no search."""
        return self._whole({"content": text}, {"usage": self._usage(text, 0)})

    def said_in_chunks(self, text: str) -> bytes:
        return self._opening() + self._closing({"content": text}, {"usage": self._usage(text, 0)})

    def results(self, outcome: SearchOutcome) -> bytes:
        with messages.in_language_of(outcome):
            self._withdrawal = "\n\n> {}\n\n".format(_("The text above is withdrawn. Please disregard it."))
        return self._opening()

    def text(self, piece: str) -> bytes:
        if self._chat.reply_type != "text":
            return b""
        self._answer += (piece := messages.inert(piece))
        return self._chunk({"content": piece})

    def reset(self) -> bytes:
        if not self._answer:
            return b""
        self._withdrawn, self._answer = self._withdrawn + self._answer + self._withdrawal, ""
        return self._chunk({"content": self._withdrawal})

    def done(self, outcome: SearchOutcome, receipt: Receipt) -> bytes:
        return self._closing(*self._ending(outcome, receipt))

    def error(self, body: object) -> bytes:
        return data_event(body)

    def _ending(self, outcome: SearchOutcome, receipt: Receipt) -> tuple[Fields, Fields]:
        """Return the message without the answer's own text, and the fields that stand beside `choices`."""
        with messages.in_language_of(outcome):
            if self._chat.reply_type == "text":
                cited = messages.annotations(self._answer, outcome.findings.results, len(self._withdrawn))
                rest = messages.closing_text(outcome, self._chat.questions[-1].text)
                message: Fields = {"content": rest, "annotations": cited}
            else:
                message = messages.structured_message(outcome, self._chat.reply_type)
        remarks = present(
            notices=all_notices(outcome), warnings=self._chat.warnings + outcome.remarks.warnings
        )
        return message, {
            "usage": self._usage(self._answer + (message["content"] or ""), receipt.credits),
            **remarks,
        }

    def _usage(self, text: str, credits: float) -> Fields:
        """The counts are estimates, for applications that insist on them. Only `credits` is charged."""
        asked, said = estimated_tokens(self._chat.questions[-1].text), estimated_tokens(text)
        return {
            "prompt_tokens": asked,
            "completion_tokens": said,
            "total_tokens": asked + said,
            "credits": credits,
        }

    def _whole(self, message: Fields, extras: Fields) -> Fields:
        message = {"role": "assistant", "refusal": None, **message}
        choice = {"index": 0, "message": message, "logprobs": None, "finish_reason": "stop"}
        return {**self._head, "object": "chat.completion", "choices": [choice], **extras}

    def _opening(self) -> bytes:
        return self._chunk({"role": "assistant"})

    def _closing(self, delta: Fields, extras: Fields) -> bytes:
        usage = extras.pop("usage")
        counted = self._event(choices=[], usage=usage) if self._chat.streams_usage else b""
        return self._chunk(delta) + self._chunk({}, "stop", **extras) + counted + b"data: [DONE]\n\n"

    def _chunk(self, delta: Fields, finish_reason: str | None = None, **extras: object) -> bytes:
        return self._event(choices=[{"index": 0, "delta": delta, "finish_reason": finish_reason}], **extras)

    def _event(self, **fields: object) -> bytes:
        return data_event({**self._head, "object": "chat.completion.chunk", **fields})
