"""The one fake: an OpenAI-compatible server on loopback whose replies a test scripts."""

import json
import re
import threading
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.waiting import wait_for_workers


@dataclass
class Raw:
    """A response exactly as it is to be sent."""

    status: int
    body: object
    headers: dict = field(default_factory=dict)


@dataclass
class Request:
    body: dict
    headers: object

    @property
    def role(self):
        found = re.match(r"You are the (\w+)", self.body["messages"][0]["content"])
        return found[1] if found else "test"

    @property
    def prompt(self):
        return self.body["messages"][-1]["content"]

    @property
    def passages(self):
        found = re.findall(r"^Passage (\d+)\n(`{3,})\n(.*?)\n\2$", self.prompt, re.M | re.S)
        return {int(number): text for number, _, text in found}


def call(tool, **arguments):
    return {"action": {"tool": tool, "arguments": arguments}}


def conclusion(*texts):
    return {"paragraphs": [{"text": text, "evidence": []} for text in texts]}


def evaluation(decision, faults=(), reason="As the evidence shows.", **quotes):
    """A criterion is met if it is given a quote."""
    answers = [{"criterion": key, "quote": quote or "", "met": bool(quote)} for key, quote in quotes.items()]
    return {"answers": answers, "faults": list(faults), "reason": reason, "decision": decision}


def ruling(claim, label, *quotes, reason="As the passages show.", passage=1):
    quoted = [{"passage": passage, "text": text} for text in quotes]
    return {"claim": claim, "quotes": quoted, "reason": reason, "label": label}


def picking(*words):
    """A reader that picks each passage with one of these words."""
    return lambda request: {
        "passages": [n for n, text in request.passages.items() if any(word in text for word in words)]
    }


def completion(message, finish_reason="stop", **extra):
    choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": finish_reason}
    return {"choices": [choice], **extra}


def _plan(request):
    keys = re.findall(r"^- ([\w-]+): ", request.prompt, re.M)
    return {"steps": [{"title": f"Look up {key}", "criteria": [key]} for key in keys]}


def _act(request):
    if "no tool in this step yet" not in request.prompt:
        return call("finish_step", summary="Found it.")
    return call("search_sources", query=re.search(r'Current step: "Look up (.+)"', request.prompt)[1])


PRICES = "Aster costs $1,299 and Birch costs $899."
BATTERIES = "Aster's battery lasts 9 hours and Birch's lasts 14 hours."
PASS = evaluation("PASS", price="Birch costs $899", battery="battery lasts 14 hours")

# Unless a test says otherwise, the model compares the two laptops correctly.
_USUAL = {
    "planner": _plan,
    "executor": _act,
    "writer": conclusion(PRICES, BATTERIES),
    "reader": picking("costs", "battery"),
    "evaluator": PASS,
    "test": {"ready": True},
}


class ModelServer:
    def __init__(self):
        self.requests = []
        self.always = None
        self.frozen = False
        self._scripts = defaultdict(list)
        self._released = threading.Event()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.url = f"http://127.0.0.1:{self._http.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.release()
        self._http.shutdown()
        self._http.server_close()

    def script(self, role, *replies):
        """Replies in turn, the last one for ever. Each is JSON, text, `Raw` or a function of the request."""
        self._scripts[role] = list(replies)

    def held(self, request):
        """A reply that does not come until `release`."""
        self._released.wait()
        return self.usual(request)

    def release(self):
        self._released.set()

    def finish(self):
        """Send the held replies, and let the workers do what they will with them."""
        self.release()
        wait_for_workers()

    def usual(self, request):
        reply = _USUAL[request.role]
        return reply(request) if callable(reply) else reply

    def asked(self, role):
        return [request for request in self.requests if request.role == role]

    def respond(self, request):
        self.requests.append(request)
        script = self._scripts[request.role] or [self.usual]
        reply = self.always or (script.pop(0) if len(script) > 1 else script[0])
        reply = reply(request) if callable(reply) else reply
        if isinstance(reply, Raw):
            return reply
        message = {"content": reply if isinstance(reply, str) else json.dumps(reply)}
        if "tools" in request.body and isinstance(reply, dict) and "action" in reply:
            function = {
                "name": reply["action"]["tool"],
                "arguments": json.dumps(reply["action"]["arguments"]),
            }
            message = {"content": None, "tool_calls": [{"id": "", "type": "function", "function": function}]}
        return Raw(200, completion(message, usage={"prompt_tokens": 100, "completion_tokens": 20}))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self._send(self.server.owner.respond(Request(body, self.headers)))

    def do_GET(self):
        if self.server.owner.frozen:
            self.server.owner._released.wait()
        self._send(Raw(200, {"data": []}))

    def _send(self, raw):
        body = (raw.body if isinstance(raw.body, str) else json.dumps(raw.body)).encode()
        with suppress(ConnectionError):  # Some tests kill the client first.
            self.send_response(raw.status)
            for name, value in {"Content-Type": "application/json", **raw.headers}.items():
                self.send_header(name, value)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass
