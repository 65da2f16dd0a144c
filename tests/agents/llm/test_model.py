"""The client against a server with the faults that real ones have."""

import pytest
from pydantic import BaseModel

from agents.llm import Choice, Endpoint, Model, ModelError, Prompt, transport
from tests.support.model_server import Raw, call, completion

PROMPT = Prompt("A test.", "Ready?")
KEY = "sk-secret-0123456789"


class Ready(BaseModel):
    ready: bool
    note: str = ""


OFFERED = [Choice("report", "Report.", Ready)]


class Meter:
    def __init__(self):
        self.calls = []

    def before_call(self, endpoint):
        pass

    def after_call(self, usage):
        self.calls.append(usage)


@pytest.fixture
def meter():
    return Meter()


@pytest.fixture
def client(model_server, meter):
    return Model(Endpoint(model_server.url, "scripted", KEY), "tester", meter)


def refusing(is_refused, reply, message="Not supported."):
    return lambda request: Raw(400, {"error": {"message": message}}) if is_refused(request.body) else reply


def test_a_server_without_tools_is_asked_for_the_action_as_json_from_then_on(client, model_server):
    model_server.always = refusing(lambda body: "tools" in body, call("report", ready=True))

    assert [client.choose(PROMPT, OFFERED) for _ in range(2)] == [("report", Ready(ready=True))] * 2
    sent = [("tools" in request.body, "response_format" in request.body) for request in model_server.requests]
    assert sent == [(True, False), (False, True), (False, True)]


def test_tool_arguments_may_be_an_object_and_prose_falls_back_to_json(client, model_server):
    as_object = completion(
        {"tool_calls": [{"id": None, "function": {"name": "report", "arguments": {"ready": True}}}]}
    )
    model_server.script("test", Raw(200, as_object), "Let me think.", call("report", ready=False))

    assert [client.choose(PROMPT, OFFERED)[1].ready for _ in range(2)] == [True, False]


def test_response_formats_fall_back_by_steps(client, model_server):
    model_server.always = refusing(lambda body: "response_format" in body, {"ready": True})

    assert [client.ask(PROMPT, Ready).ready for _ in range(2)] == [True, True]
    formats = [request.body.get("response_format", {}).get("type") for request in model_server.requests]
    assert formats == ["json_schema", "json_object", None, None]


def test_a_server_that_wants_max_completion_tokens_gets_it(client, model_server):
    model_server.always = refusing(
        lambda body: "max_tokens" in body, {"ready": True}, "Use max_completion_tokens."
    )

    assert client.ask(PROMPT, Ready).ready
    assert model_server.requests[-1].body["max_completion_tokens"] == 2048


@pytest.mark.parametrize(
    "text",
    [
        'Sure!\n```json\n{"ready": false}\n```',
        '<think>Perhaps {"ready": true}</think>{"ready": false}',
        'Perhaps {"ready": true}</think>\n{"ready": false}',
        '{"ready": false, "note": "It says </think> here"}',
    ],
)
def test_the_answer_is_taken_and_never_the_reasoning(client, model_server, text):
    model_server.always = text
    assert client.ask(PROMPT, Ready).ready is False


@pytest.mark.parametrize(
    ("first", "fault"),
    [
        ('<think>Perhaps {"ready": true}', "ended inside its reasoning"),
        ({"ready": "perhaps"}, "ready: Input should be a valid boolean"),
        (Raw(200, completion({"content": None})), "empty"),
        (Raw(200, completion({"content": '{"ready": true}'}, "length")), "cut off"),
    ],
)
def test_an_unusable_reply_is_repaired_and_every_try_is_metered(client, model_server, meter, first, fault):
    model_server.script("test", first, {"ready": False})

    assert client.ask(PROMPT, Ready).ready is False
    assert fault in model_server.requests[1].prompt
    assert len(meter.calls) == 2


def test_text_that_no_database_can_store_is_replaced(client, model_server):
    model_server.always = r'{"ready": true, "note": "a\u0000b\ud800"}'
    assert client.ask(PROMPT, Ready).note == "a\ufffdb\ufffd"


def test_absent_usage_is_estimated_and_labelled(client, model_server, meter):
    model_server.always = Raw(200, completion({"content": '{"ready": true}'}))
    client.ask(PROMPT, Ready)
    assert meter.calls[0].estimated
    assert meter.calls[0].input_tokens > 0


@pytest.mark.parametrize(
    ("raw", "code", "retry_after", "said"),
    [
        (Raw(401, {"error": {"message": f"Bad key {KEY}"}}), "model_unauthorized", None, "Bad key [key]"),
        (Raw(404, {"error": "No such model"}), "model_refused", None, "No such model"),
        (Raw(429, {"error": {"code": "insufficient_quota", "message": "Pay"}}), "model_quota", None, "Pay"),
        (Raw(429, "Slow down", {"Retry-After": "7"}), "model_rate_limited", 7, "Slow down"),
        (Raw(200, {"error": {"message": "Upstream died"}}), "model_bad_reply", 0, "Upstream died"),
        (Raw(200, {"choices": None}), "model_bad_reply", 0, "did not send a chat completion"),
    ],
)
def test_a_failure_is_classified_and_sent_once(client, model_server, raw, code, retry_after, said):
    model_server.always = raw
    with pytest.raises(ModelError) as caught:
        client.ask(PROMPT, Ready)

    assert (caught.value.code, caught.value.retry_after, len(model_server.requests)) == (code, retry_after, 1)
    assert said in caught.value.message


def test_a_prompt_beyond_the_window_is_not_sent(client, model_server):
    with pytest.raises(ModelError, match="window of 8,192"):
        client.ask(Prompt("A test.", "word " * 10_000), Ready)
    assert model_server.requests == []


@pytest.mark.parametrize(("frozen", "code"), [(True, "model_unreachable"), (False, "model_timeout")])
def test_a_frozen_server_is_told_from_a_slow_one(model_server, monkeypatch, frozen, code):
    monkeypatch.setattr(transport, "PATIENCE_SECONDS", 1)
    model_server.always, model_server.frozen = model_server.held, frozen
    with pytest.raises(ModelError) as caught:
        Model(Endpoint(model_server.url, "scripted", timeout=300 if frozen else 2), "tester").ask(
            PROMPT, Ready
        )
    assert caught.value.code == code
