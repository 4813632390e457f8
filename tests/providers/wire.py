"""Each provider's wire format, as far as a judge meets it, for the loopback server to speak."""

from ..support.server import Raw, completion

GOOD = '{"reason": "写得好", "score": 2}'
KEY = "sk-open-sesame"


class OpenAI:
    path = "/v1/chat/completions"

    def __init__(self, model, **settings):
        self.settings = {"model": model, **settings}

    def api_base(self, server):
        return server.url

    def key(self, call):
        return header(call, "authorization").removeprefix("Bearer ")

    def prompt(self, call):
        return call.instructions, call.evidence

    def temperature(self, call):
        return call.body["temperature"]

    def answer(self, call, text, ending="whole"):
        return completion(text, {"whole": "stop", "cut": "length", "refused": "content_filter"}[ending])

    def error(self, status, message, headers=None):
        return Raw(status, {"error": {"message": message, "type": "error", "param": None, "code": None}}, headers or {})

    def wrong_key(self, key):
        return self.error(401, f"Incorrect API key provided: {key}")

    def too_long(self):
        return self.error(400, "This model's maximum context length is 8192 tokens. However, you requested 9000.")

    def slow_down(self, seconds):
        return self.error(429, "Rate limit reached", {"Retry-After": seconds})


class DeepSeek(OpenAI):
    def answer(self, call, text, ending="whole"):
        wanted = call.body.get("response_format", {}).get("type")
        if wanted == "json_schema":
            return self.error(400, "This response_format type is unavailable now")
        if wanted == "json_object" and "json" not in call.prompt.lower():
            return self.error(400, "Prompt must contain the word 'json' in some form")
        return super().answer(call, text, ending)


class Anthropic(OpenAI):
    path = "/v1/messages"

    def api_base(self, server):
        return server.url.removesuffix("/v1")

    def key(self, call):
        return header(call, "x-api-key")

    def prompt(self, call):
        return call.body["system"][0]["text"], call.body["messages"][0]["content"][0]["text"]

    def answer(self, call, text, ending="whole"):
        message = {"id": "msg_1", "type": "message", "role": "assistant", "model": call.body["model"]}
        message["content"] = [{"type": "text", "text": text}]
        message["stop_reason"] = {"whole": "end_turn", "cut": "max_tokens", "refused": "refusal"}[ending]
        return Raw(200, message | {"stop_sequence": None, "usage": {"input_tokens": 100, "output_tokens": 10}})

    def error(self, status, message, headers=None):
        return Raw(status, {"type": "error", "error": {"type": "api_error", "message": message}}, headers or {})

    def too_long(self):
        return self.error(400, "prompt is too long: 210000 tokens > 200000 maximum")


class Gemini(OpenAI):
    path = "/v1/models/gemini-2.5-flash:generateContent"

    def key(self, call):
        return header(call, "x-goog-api-key")

    def prompt(self, call):
        return call.body["system_instruction"]["parts"][0]["text"], call.body["contents"][0]["parts"][0]["text"]

    def temperature(self, call):
        return call.body["generationConfig"]["temperature"]

    def answer(self, call, text, ending="whole"):
        reason = {"whole": "STOP", "cut": "MAX_TOKENS", "refused": "SAFETY"}.get(ending, ending)
        candidate = {"content": {"role": "model", "parts": [{"text": text}]}, "finishReason": reason, "index": 0}
        usage = {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110}
        return Raw(200, {"candidates": [candidate], "usageMetadata": usage})

    def error(self, status, message, headers=None, **more):
        return Raw(status, {"error": {"code": status, "message": message, **more}})

    def wrong_key(self, key):
        return self.error(
            400, "API key not valid. Please pass a valid API key.", details=[{"reason": "API_KEY_INVALID"}]
        )

    def too_long(self):
        return self.error(400, "The input token count (2000000) exceeds the maximum number of tokens allowed.")

    def slow_down(self, seconds):
        delay = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": f"{seconds}s"}
        return self.error(429, "You exceeded your current quota", details=[delay])


def header(call, name):
    return {key.lower(): value for key, value in call.headers.items()}.get(name, "")


ROUTES = {
    "direct": OpenAI("openai/stand-in"),
    "openai": OpenAI("openai/stand-in", direct=False),
    "hosted_vllm": OpenAI("hosted_vllm/stand-in", direct=False),
    "deepseek": DeepSeek("deepseek/deepseek-chat"),
    "anthropic": Anthropic("anthropic/claude-sonnet-4-5"),
    "gemini": Gemini("gemini/gemini-2.5-flash"),
}
