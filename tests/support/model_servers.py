"""Mocks of particular model servers, each as its documents, source or users' reports describe it."""

import json
import math
import zlib

from aiohttp import web

from tests.support.web import Site

THOUGHT = "嗯，使用者想知道高度。SECRET reasoning, step by step [1]. " * 3
THINKING_TOKENS = 1500


def tokens_in(text):
    """As a tokenizer that is poor at Chinese counts them."""
    ascii_text = text.encode("ascii", "ignore")
    return math.ceil(len(ascii_text) / 4 + 1.45 * (len(text) - len(ascii_text)))


def prompt_tokens(body):
    return sum(
        tokens_in(each["content"]) + 5 for each in body["messages"] if isinstance(each["content"], str)
    )


def format_of(body):
    return body.get("response_format", {}).get("type")


class Refusal(Exception):
    def __init__(self, message, status=400, param=None):
        self.message, self.status, self.param = message, status, param


class ModelServer(Site):
    """`says` maps a word in the instructions to the model's reply. `refused` has the body of each refused call."""

    paths = {"/v1/chat/completions": "chat", "/v1/embeddings": "embeddings"}
    key = None
    context = 128_000
    reasoning_field = None  # None keeps reasoning out of sight.
    fingerprint = None

    def __init__(self):
        super().__init__()
        self.says, self.taken, self.refused, self.embedded = {}, [], [], []
        for path, name in self.paths.items():
            self.route(path, self._handler(getattr(self, name)))

    def check_chat(self, body):
        """Raises `Refusal` where the real server would."""

    def thinks(self, body):
        return False

    def error(self, refusal):
        error = {"message": refusal.message, "type": "invalid_request_error", "param": refusal.param}
        return web.json_response({"error": error}, status=refusal.status)

    def _handler(self, answer):
        async def handle(request):
            body = await request.json()
            try:
                if self.key and request.headers.get("Authorization") != f"Bearer {self.key}":
                    raise Refusal("Incorrect API key provided.", 401)
                response = answer(body)
            except Refusal as refusal:
                self.refused.append(body)
                return self.error(refusal)
            self.taken.append(body)
            return response

        return handle

    def chat(self, body):
        self.check_chat(body)
        thinks, read = self.thinks(body), min(prompt_tokens(body), self.context)
        text = next(
            (said for word, said in self.says.items() if word in body["messages"][0]["content"]), "{}"
        )
        limit = body.get("max_tokens") or body.get("max_completion_tokens") or self.context - read
        is_cut = thinks * THINKING_TOKENS + tokens_in(text) > limit
        message = self.message("" if is_cut else text, THOUGHT * thinks)
        choice = {"index": 0, "finish_reason": "length" if is_cut else "stop"}
        usage = {"usage": {"prompt_tokens": read}, "system_fingerprint": self.fingerprint}
        if not body.get("stream"):
            return web.json_response({"choices": [{**choice, "message": message}], **usage})
        chunks = [
            {"choices": [{"index": 0, "delta": {field: said[start : start + 3]}, "finish_reason": None}]}
            for field, said in message.items()
            for start in range(0, len(said), 3)
        ]
        chunks.append({"choices": [{**choice, "delta": {}}]})
        chunks += [{"choices": [], **usage}] if "stream_options" in body else []
        events = "".join(f"data: {data}\n\n" for data in [*map(json.dumps, chunks), "[DONE]"])
        return web.Response(text=events, content_type="text/event-stream")

    def message(self, text, thought):
        return ({self.reasoning_field: thought} if self.reasoning_field else {}) | {"content": text}

    def embeddings(self, body):
        self.embedded += body["input"]
        rows = [{"index": n, "embedding": vector_of(text)} for n, text in enumerate(body["input"])]
        return web.json_response({"object": "list", "data": rows})

    def rerank(self, body):
        rows = [{"index": n, "relevance_score": score} for n, score in ranked(body["documents"])]
        return web.json_response({"results": rows})


def vector_of(text):
    return [1.0, zlib.crc32(text.encode()) / 2**32]


def ranked(texts):
    """Probabilities, best first. The text that states the height is the relevant one."""
    return sorted(enumerate(0.98 if "3952" in text else 0.05 for text in texts), key=lambda row: -row[1])


class Ollama(ModelServer):
    """Silently cuts a long prompt. Its model thinks unless it is told not to."""

    context, reasoning_field, fingerprint = 4096, "reasoning", "fp_ollama"

    def thinks(self, body):
        return body.get("reasoning_effort") != "none"


class VLLM(ModelServer):
    """With no reasoning parser, the opening tag is in the prompt, and a JSON grammar leaves no room to think."""

    paths = ModelServer.paths | {"/v1/rerank": "rerank"}
    context = 4096

    def check_chat(self, body):
        limit, size = body.get("max_tokens", 1), prompt_tokens(body)
        if size + limit > self.context:
            raise Refusal(
                f"'max_tokens' or 'max_completion_tokens' is too large: {limit}. This model's maximum context "
                f"length is {self.context} tokens and your request has {size} input tokens."
            )

    def thinks(self, body):
        return body.get("chat_template_kwargs", {}).get("enable_thinking", True) and not format_of(body)

    def message(self, text, thought):
        return {"content": f"{thought}\n</think>\n\n{text}" if thought and text else thought or text}


class DeepSeek(ModelServer):
    paths = {"/chat/completions": "chat"}
    key, reasoning_field = "your-key", "reasoning_content"

    def check_chat(self, body):
        if format_of(body) == "json_schema":
            raise Refusal("This response_format type is unavailable now")
        if format_of(body) and "json" not in json.dumps(body["messages"]).lower():
            raise Refusal("Prompt must contain the word 'json' in some form to use 'response_format'.")
        if "reasoning_effort" in body and not self.thinks(body):
            raise Refusal("thinking options type cannot be disabled when reasoning_effort is set")

    def thinks(self, body):
        return body.get("thinking") != {"type": "disabled"}


class DashScope(ModelServer):
    paths = {
        "/compatible-mode/v1/chat/completions": "chat",
        "/compatible-mode/v1/embeddings": "embeddings",
        "/compatible-api/v1/reranks": "rerank",
    }
    key, reasoning_field = "your-key", "reasoning_content"

    def check_chat(self, body):
        if self.thinks(body) and not body.get("stream"):
            raise Refusal("parameter.enable_thinking must be set to false for non-streaming calls")
        if self.thinks(body) and format_of(body):
            raise Refusal("Json mode response is not supported when enable_thinking is true")
        if body.get("max_tokens", 1) > 8192:
            raise Refusal(
                "<400> InternalError.Algo.InvalidParameter: Range of max_tokens should be [1, 8192]"
            )

    def thinks(self, body):
        return body.get("enable_thinking", True)

    def embeddings(self, body):
        if len(body["input"]) > 10:
            raise Refusal(
                "<400> InternalError.Algo.InvalidParameter: Value error, batch size is invalid, "
                "it should not be larger than 10.: input.contents"
            )
        return super().embeddings(body)


class OpenAI(ModelServer):
    """A reasoning model. The server refuses any field that it does not know."""

    paths = ModelServer.paths | {"/v1/moderations": "moderations"}
    key = "your-key"
    _FIELDS = "model messages stream stream_options response_format max_completion_tokens reasoning_effort"

    def check_chat(self, body):
        if "max_tokens" in body:
            message = "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."
            raise Refusal(f"Unsupported parameter: {message}", param="max_tokens")
        if body.get("temperature", 1) != 1:
            message = (
                "'temperature' does not support that with this model. Only the default (1) is supported."
            )
            raise Refusal(f"Unsupported value: {message}", param="temperature")
        if "stream_options" in body and not body["stream"]:
            raise Refusal("The 'stream_options' parameter is only allowed when 'stream' is enabled.")
        if unknown := body.keys() - {*self._FIELDS.split(), "temperature"}:
            raise Refusal(f"Unknown parameter: '{min(unknown)}'.", param=min(unknown))

    def thinks(self, body):
        return body.get("reasoning_effort") != "none"

    def moderations(self, body):
        return web.json_response({"results": [{"flagged": False} for _text in body["input"]]})


class TEI(ModelServer):
    """Text Embeddings Inference."""

    paths = {"/rerank": "rerank", "/v1/embeddings": "embeddings"}
    batch_size = 32

    def error(self, refusal):
        if refusal.status == 422:  # Its web framework refuses a body before TEI sees it.
            return web.Response(text=refusal.message, status=422)
        return web.json_response(
            {"error": refusal.message, "error_type": "Validation"}, status=refusal.status
        )

    def rerank(self, body):
        if "texts" not in body:
            raise Refusal(
                "Failed to deserialize the JSON body: missing field `texts` at line 1 column 90", 422
            )
        self._check_batch(body["texts"])
        if not body.get("truncate") and (longest := max(map(tokens_in, body["texts"]))) > 512:
            raise Refusal(
                f"Input validation error: `inputs` must have less than 512 tokens. Given: {longest}", 413
            )
        return web.json_response([{"index": n, "score": score} for n, score in ranked(body["texts"])])

    def embeddings(self, body):
        self._check_batch(body["input"])
        return super().embeddings(body)

    def _check_batch(self, texts):
        if len(texts) > self.batch_size:
            raise Refusal(f"batch size {len(texts)} > maximum allowed batch size {self.batch_size}", 413)
