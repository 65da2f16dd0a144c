"""Transcripts in OpenAI's chat format."""

import json


def asked(text):
    return {"role": "user", "content": text}


def said(text):
    return {"role": "assistant", "content": text}


def calling(tool, id="call_0", **arguments):
    function = {"name": tool, "arguments": json.dumps(arguments)}
    return {
        "role": "assistant",
        "content": None,
        "tool_calls": [{"id": id, "type": "function", "function": function}],
    }


def result(text, id="call_0"):
    return {"role": "tool", "tool_call_id": id, "content": text}


def used(tool, gave="ok", id="call_0", **arguments):
    return [calling(tool, id, **arguments), result(gave, id)]


def calls_of(tool, arguments=None, **bounds):
    return {"type": "tool_call", "tool": tool, **({"arguments": arguments} if arguments else {}), **bounds}
