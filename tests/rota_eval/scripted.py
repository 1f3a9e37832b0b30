"""A scripted model server on loopback. It speaks the OpenAI, Anthropic and Google protocols."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

INPUT_TOKENS, OUTPUT_TOKENS = 1000, 50
HANG = object()


def move(direction, angle=30, cot="because"):
    return json.dumps({"cot": cot, "type": direction, "angle": angle})


@dataclass
class Raw:
    status: int
    body: object = field(default_factory=lambda: {"error": {"message": "scripted failure"}})
    headers: dict = field(default_factory=lambda: {"Retry-After": "0.01"})


@dataclass
class Look:
    arguments: dict


class ScriptedServer(ThreadingHTTPServer):
    """`script` maps a request's body to text, a `Look`, a `Raw` answer or `HANG`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = lambda request: move("STOP")
        self.requests, self.headers = [], []
        self.hanging, self.closing = threading.Event(), threading.Event()
        self.root = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.root}/v1"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def play(self, *answers):
        """Give these answers in order, then STOP."""
        left = iter(answers)
        self.script = lambda request: next(left, move("STOP"))

    def play_repeats(self, *scripts):
        """Give each repeat of a task its own answers in order, then STOP. The seed tells the repeat."""
        left = [iter(script) for script in scripts]
        self.script = lambda request: next(left[request["seed"] - 42], move("STOP"))

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_GET(self):
        self._send(Raw(200, {"data": []}))

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.headers.append({name.lower(): value for name, value in self.headers.items()})
        answer = self.server.script(request)
        if answer is HANG:
            self.server.hanging.set()
            self.server.closing.wait(60)
        elif isinstance(answer, Raw):
            self._send(answer)
        elif "/messages" in self.path:
            self._send(_anthropic(answer, request))
        elif "enerateContent" in self.path:
            self._send(_google(answer))
        else:
            self._send(_responses(answer) if "/responses" in self.path else _chat(answer))

    def _send(self, answer):
        data = answer.body if isinstance(answer.body, bytes) else json.dumps(answer.body).encode()
        with suppress(OSError):
            self.send_response(answer.status)
            headers = {"Content-Type": "application/json", "Content-Length": len(data), **answer.headers}
            for name, value in headers.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(data)


def _chat(answer):
    message = {"role": "assistant", "content": answer}
    if isinstance(answer, Look):
        function = {"name": "look", "arguments": json.dumps(answer.arguments)}
        message |= {"content": None, "tool_calls": [{"id": "call", "type": "function", "function": function}]}
    usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS, "total_tokens": 1050}
    choices = [{"index": 0, "message": message, "finish_reason": "stop"}]
    head = {"id": "1", "object": "chat.completion", "created": 0, "model": "scripted"}
    return Raw(200, head | {"choices": choices, "usage": usage})


def chat(content, finish="stop", tokens=OUTPUT_TOKENS, read=INPUT_TOKENS, error=None, **message):
    """A chat completion with any ending, token counts, or further fields in its message."""
    answer = _chat(content)
    (choice,) = answer.body["choices"]
    choice |= {"finish_reason": finish} | ({"error": error} if error else {})
    choice["message"] |= message
    answer.body["usage"] = {"prompt_tokens": read, "completion_tokens": tokens, "total_tokens": read + tokens}
    return answer


def gemini(text, finish):
    answer = _google(text)
    answer.body["candidates"][0]["finishReason"] = finish
    return answer


def refusal(message, status=400):
    return Raw(status, {"error": {"message": message}})


def _responses(text):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    output = [{"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": content}]
    usage = {
        "input_tokens": INPUT_TOKENS,
        "output_tokens": OUTPUT_TOKENS,
        "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
        "input_tokens_details": {"cached_tokens": 400},
        "output_tokens_details": {"reasoning_tokens": 20},
    }
    head = {"id": "1", "object": "response", "created_at": 0, "model": "scripted", "status": "completed"}
    return Raw(200, head | {"output": output, "usage": usage, "tools": []})


def _anthropic(text, request):
    message = {
        "id": "1",
        "type": "message",
        "role": "assistant",
        "model": "scripted",
        "stop_reason": "end_turn",
    }
    message["usage"] = {"input_tokens": 400, "output_tokens": OUTPUT_TOKENS}
    message["usage"] |= {"cache_read_input_tokens": 400, "cache_creation_input_tokens": 200}
    if not request.get("stream"):
        return Raw(200, message | {"content": [{"type": "text", "text": text}]})
    events = [
        {"type": "message_start", "message": message | {"content": []}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": text}},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": message["usage"]},
        {"type": "message_stop"},
    ]
    body = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    return Raw(200, body.encode(), {"Content-Type": "text/event-stream"})


def _google(text):
    candidate = {"content": {"role": "model", "parts": [{"text": text}]}, "finishReason": "STOP"}
    usage = {
        "promptTokenCount": 1000,
        "candidatesTokenCount": 30,
        "thoughtsTokenCount": 20,
        "totalTokenCount": 1050,
    }
    return Raw(200, {"candidates": [candidate], "usageMetadata": usage})
