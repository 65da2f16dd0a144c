"""Ask for a typed reply, falling back to plainer requests and repairing a bounded number of times."""

import json
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from agents.llm import transport
from agents.llm.replies import UnusableReply, json_object
from agents.llm.schemas import schema_of
from agents.llm.types import Endpoint, Meter, ModelError, Usage, estimate_tokens
from agents.wording import listed

T = TypeVar("T")
Reply = TypeVar("Reply", bound=BaseModel)

ATTEMPTS = 3
# Room for the schema and for a note that asks for a repair.
OVERHEAD_TOKENS = 700

# The features that each server has turned out to lack, so that it is not asked for them every time.
_lacking: defaultdict[tuple[str, str], set[str]] = defaultdict(set)


@dataclass(frozen=True)
class Prompt:
    system: str
    user: str

    @property
    def tokens(self) -> int:
        return estimate_tokens(self.system) + estimate_tokens(self.user)


@dataclass(frozen=True)
class Choice:
    """One thing that the model may ask for."""

    name: str
    description: str
    arguments: type[BaseModel]


class Model:
    def __init__(self, endpoint: Endpoint, role: str, meter: Meter | None = None) -> None:
        self.endpoint = endpoint
        self._role = role
        self._meter = meter
        self._lacks = _lacking[endpoint.base_url, endpoint.model]

    def fits(self, prompt: Prompt) -> bool:
        return self.room(prompt) >= 0

    def room(self, prompt: Prompt) -> int:
        """How many more tokens the prompt could hold."""
        return self.endpoint.prompt_tokens - OVERHEAD_TOKENS - prompt.tokens

    def ask(
        self, prompt: Prompt, reply: type[Reply], choices: Mapping[str, Sequence[str]] | None = None
    ) -> Reply:
        return self._ask_json(prompt, reply.__name__, schema_of(reply, choices), reply.model_validate)

    def choose(
        self, prompt: Prompt, offered: Sequence[Choice], choices: Mapping[str, Sequence[str]] | None = None
    ) -> tuple[str, BaseModel]:
        """A native tool call if the server and the model manage one; otherwise the same choice as JSON."""
        schemas = {choice.name: schema_of(choice.arguments, choices) for choice in offered}
        if "tools" not in self._lacks:
            with suppress(transport.BadRequest, UnusableReply, ValidationError):
                return self._call_tool(prompt, offered, schemas)
        chosen = self._choose_in_json(prompt, offered, schemas)
        self._lacks.add("tools")
        return chosen

    def _call_tool(
        self, prompt: Prompt, offered: Sequence[Choice], schemas: dict[str, Any]
    ) -> tuple[str, BaseModel]:
        functions = [
            {"name": choice.name, "description": choice.description, "parameters": schemas[choice.name]}
            for choice in offered
        ]
        message = self._send(prompt, tools=[{"type": "function", "function": f} for f in functions])
        match message.get("tool_calls"):
            case [{"function": {"name": name, **function}}, *_]:
                return _chosen(offered, name, json_object(function.get("arguments") or {}))
        raise UnusableReply("the reply called no tool")

    def _choose_in_json(
        self, prompt: Prompt, offered: Sequence[Choice], schemas: dict[str, Any]
    ) -> tuple[str, BaseModel]:
        options = [
            {
                "type": "object",
                "description": choice.description,
                "properties": {"tool": {"enum": [choice.name]}, "arguments": schemas[choice.name]},
                "required": ["tool", "arguments"],
                "additionalProperties": False,
            }
            for choice in offered
        ]
        schema = {"type": "object", "properties": {"action": {"anyOf": options}}, "required": ["action"]}

        def parse(reply: dict[str, Any]) -> tuple[str, BaseModel]:
            action = json_object(reply.get("action", reply))
            return _chosen(offered, action.get("tool"), action.get("arguments") or {})

        return self._ask_json(prompt, "Action", schema, parse)

    def _ask_json(
        self, prompt: Prompt, name: str, schema: dict[str, Any], parse: Callable[[dict[str, Any]], T]
    ) -> T:
        shape = json.dumps(schema, ensure_ascii=False, separators=(",", ":"))
        system = f"{prompt.system}\n\nReply with one JSON object that fits this schema:\n{shape}"
        fault = ""
        for _ in range(ATTEMPTS):
            note = f"\n\nYour last reply could not be used: {fault}. Reply again." if fault else ""
            try:
                message = self._send_for_json(Prompt(system, prompt.user + note), name, schema)
                return parse(json_object(message.get("content")))
            except UnusableReply as error:
                fault = str(error)
            except ValidationError as error:
                first = error.errors()[0]
                fault = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
        raise ModelError(
            "model_bad_reply",
            f"{self.endpoint.model} gave the {self._role} no usable reply in {ATTEMPTS} tries ({fault}).",
        )

    def _send_for_json(self, prompt: Prompt, name: str, schema: dict[str, Any]) -> dict[str, Any]:
        formats: dict[str, dict[str, Any]] = {
            "json_schema": {"type": "json_schema", "json_schema": {"name": name, "schema": schema}},
            "json_object": {"type": "json_object"},
        }
        refused: set[str] = set()
        for kind in [kind for kind in formats if kind not in self._lacks]:
            try:
                message = self._send(prompt, response_format=formats[kind])
                break
            except transport.BadRequest:
                refused.add(kind)
        else:
            message = self._send(prompt)
        # Only now is it known that the format was at fault, and not something else in the request.
        self._lacks |= refused
        return message

    def _send(self, prompt: Prompt, **options: Any) -> dict[str, Any]:
        self._require_room(prompt)
        if self._meter:
            self._meter.before_call(self.endpoint)
        started = time.monotonic()
        body = self._complete(prompt, options)
        choice = body["choices"][0]
        usage = self._usage(prompt, body, time.monotonic() - started)
        if self._meter:
            self._meter.after_call(usage)
        if choice.get("finish_reason") == "length" or (
            not usage.estimated and usage.output_tokens == self.endpoint.reply_tokens
        ):
            raise UnusableReply(f"it was cut off at {self.endpoint.reply_tokens:,} tokens")
        return dict(choice["message"])

    def _require_room(self, prompt: Prompt) -> None:
        if prompt.tokens > self.endpoint.prompt_tokens:
            raise ModelError(
                "model_window",
                f"The {self._role}'s prompt needs about {prompt.tokens:,} tokens, and a window of "
                f"{self.endpoint.window:,} leaves room for {self.endpoint.prompt_tokens:,}. "
                "If the model's window is larger, an admin can say so on the Model page.",
            )

    def _complete(self, prompt: Prompt, options: dict[str, Any]) -> dict[str, Any]:
        messages = [{"role": "system", "content": prompt.system}, {"role": "user", "content": prompt.user}]
        cap = "max_completion_tokens" if "max_tokens" in self._lacks else "max_tokens"
        request = {"model": self.endpoint.model, "messages": messages, cap: self.endpoint.reply_tokens}
        try:
            return transport.complete(self.endpoint, request | options)
        except transport.BadRequest as error:
            if cap != "max_tokens" or "max_completion_tokens" not in error.message:
                raise
        self._lacks.add("max_tokens")
        return self._complete(prompt, options)

    def _usage(self, prompt: Prompt, body: dict[str, Any], seconds: float) -> Usage:
        match body.get("usage"):
            case {"prompt_tokens": int(sent), "completion_tokens": int(got)} if 0 < sent < 10**8 > got >= 0:
                estimated = False
            case _:
                reply = json.dumps(body["choices"][0]["message"])
                sent, got, estimated = prompt.tokens, estimate_tokens(reply), True
        cost = self.endpoint.cost(sent, got)
        return Usage(self._role, self.endpoint.model, sent, got, estimated, cost, round(seconds * 1000))


def _chosen(offered: Sequence[Choice], name: object, arguments: object) -> tuple[str, BaseModel]:
    for choice in offered:
        if choice.name == name:
            return choice.name, choice.arguments.model_validate(arguments)
    raise UnusableReply(f"the tool must be {listed((choice.name for choice in offered), 'or')}")
