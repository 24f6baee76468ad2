"""This module separates a model's answer from its reasoning.

Reasoning comes in a field of its own, between `<think>` and `</think>`, or before a lone `</think>` when the server's
template has put the opening tag in the prompt. Until that lone tag arrives, reasoning looks just like an answer.
"""

import re
from dataclasses import dataclass

from retrieval.models.service import ModelUnavailable
from retrieval.visible import visible

_OPEN = "<think>"
_CLOSE = "</think>"
_BEGUN_TAG = re.compile(r"</?[a-z]{0,5}\Z")
_REPLIES_TO_REGAIN_TRUST = 20  # Some models reason only now and then. The number was set by judgement.
# These values of `finish_reason` mean that the model itself ended its reply.
_FINISHED = frozenset({"stop", "eos", "eos_token", "stop_sequence", "end_turn"})


@dataclass
class ChatReply:
    is_trusted: bool  # The model is known not to begin with untagged reasoning.
    prompt_has_tag: bool  # The prompt holds `<think>` or `</think>`, so the answer may quote it.
    content: str = ""
    reasoned_apart: bool = False  # The reasoning came in a field of its own, or the server hid it.
    finish_reason: str | None = None
    prompt_tokens: int | None = None
    is_from_ollama: bool = False

    @property
    def is_finished(self) -> bool:
        return str(self.finish_reason).lower() in _FINISHED

    @property
    def hit_limit(self) -> bool:
        return self.finish_reason == "length"

    @property
    def has_reasoning(self) -> bool:
        return self.reasoned_apart or (self._has_tag and not self.prompt_has_tag)

    @property
    def has_lone_tag(self) -> bool:
        return _CLOSE in self.content.partition(_OPEN)[0] and not self.prompt_has_tag

    def answer_so_far(self) -> str:
        """Return the part that is sure not to be reasoning."""
        is_sure = self._begins_plainly or _CLOSE in self.content
        if self.prompt_has_tag or not is_sure:
            return ""
        text = _outside_tags(self.content)
        begun = _BEGUN_TAG.search(text, max(len(text) - len(_CLOSE), 0))
        return visible(text[: begun.start()] if begun else text).strip()

    def answer(self) -> str:
        if self.prompt_has_tag and self._has_tag:
            if not self._begins_plainly or self.content.lstrip().startswith(_OPEN):
                raise ModelUnavailable("its reasoning cannot be told from its answer")
            return visible(self.content).strip()
        if self.content.rfind(_OPEN) > self.content.rfind(_CLOSE):
            return ""
        return visible(_outside_tags(self.content)).strip()

    @property
    def _begins_plainly(self) -> bool:
        return self.is_trusted or self.reasoned_apart

    @property
    def _has_tag(self) -> bool:
        return _OPEN in self.content or _CLOSE in self.content


class ReasoningHabits:
    """This records how a model reasons at each `reasoning_effort`, since the effort can switch reasoning on."""

    def __init__(self) -> None:
        self._replies_until_trusted: dict[str | None, int] = {}
        self._ran_out_reasoning = False
        self._ran_out_unexplained = False

    @property
    def needs_room(self) -> bool:
        """Say whether reasoning has been seen to use up a reply's token limit."""
        return self._ran_out_reasoning or self._ran_out_unexplained

    def new_reply(self, effort: str | None, prompt: str) -> ChatReply:
        return ChatReply(self._replies_until_trusted.get(effort) == 0, _OPEN in prompt or _CLOSE in prompt)

    def note(self, effort: str | None, reply: ChatReply, *, is_json: bool) -> None:
        """Learn from a reply. One that was cut, or held to JSON, proves nothing by its lack of a tag."""
        waits, is_typical = self._replies_until_trusted, reply.is_finished and not is_json
        if reply.has_lone_tag:
            waits.update(dict.fromkeys([effort, *waits], _REPLIES_TO_REGAIN_TRUST))
        elif is_typical and reply.content:
            waits[effort] = max(waits.get(effort, 1) - 1, 0)
        if reply.has_reasoning or not reply.content:
            self._ran_out_reasoning |= reply.hit_limit or self._ran_out_unexplained
        elif reply.hit_limit and not (reply.is_trusted or is_json):
            self._ran_out_unexplained = True  # It may have been on its way to a lone tag.
        elif is_typical:
            self._ran_out_unexplained = False


def _outside_tags(content: str) -> str:
    before, *blocks = content.split(_OPEN)
    text = before + "".join(block.partition(_CLOSE)[2] for block in blocks)
    return text.rpartition(_CLOSE)[2]
