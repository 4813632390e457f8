"""A stand-in judge: an OpenAI-compatible server on loopback, with scripted replies."""

import json
import math
import sys
import threading
import time
import zlib
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Call:
    path: str
    headers: dict
    body: dict
    at: float = field(default_factory=time.monotonic)

    @property
    def instructions(self):
        return self.body["messages"][0]["content"]

    @property
    def evidence(self):
        return self.body["messages"][-1]["content"]

    @property
    def prompt(self):
        return "\n".join(message["content"] for message in self.body["messages"])


@dataclass
class Raw:
    """A whole HTTP response. A status of None resets the connection."""

    status: int | None
    body: object = ""
    headers: dict = field(default_factory=dict)


def completion(content, finish_reason="stop", usage=True):
    choice = {"index": 0, "message": {"role": "assistant", "content": content}, "finish_reason": finish_reason}
    body = {"id": "c", "object": "chat.completion", "created": 0, "model": "stand-in", "choices": [choice]}
    if usage:
        body["usage"] = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
    return Raw(200, body)


def likely(*positions, finish_reason="length"):
    """A reply with log-probabilities. Each position maps its candidate tokens to their probabilities."""
    content = []
    for candidates in positions:
        entries = [{"token": token, "logprob": math.log(p), "bytes": None} for token, p in candidates.items()]
        content.append({**max(entries, key=lambda entry: entry["logprob"]), "top_logprobs": entries})
    reply = completion("".join(position["token"] for position in content), finish_reason)
    reply.body["choices"][0]["logprobs"] = {"content": content}
    return reply


def by_hash(call):
    """A score that is the same for the same evidence."""
    return zlib.crc32(call.evidence.encode()) % 3


class JudgeServer(ThreadingHTTPServer):
    """Set `reply` to a function from a Call to a score, a dict, the reply's text, or a Raw."""

    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.reply = lambda call: 2
        self.delay = 0
        self.calls = []
        self.in_flight = self.peak = 0
        self.lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def take(self):
        """The calls since the last time."""
        calls, self.calls = self.calls, []
        return calls

    def close(self):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        server = self.server
        call = Call(self.path, dict(self.headers), json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        with server.lock:
            server.calls.append(call)
            server.in_flight += 1
            server.peak = max(server.peak, server.in_flight)
        try:
            time.sleep(server.delay)
            response = _as_raw(server.reply(call))
        finally:
            with server.lock:
                server.in_flight -= 1
        if response.status is None:
            self.close_connection = True
            return
        body = (response.body if isinstance(response.body, str) else json.dumps(response.body)).encode()
        self.send_response(response.status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(body),
            **response.headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def _as_raw(reply):
    if isinstance(reply, int):
        reply = {"reason": f"stand-in says {reply}", "score": reply}
    if isinstance(reply, dict):
        reply = json.dumps(reply, ensure_ascii=False)
    return completion(reply) if isinstance(reply, str) else reply
