"""An MCP server of the 2025 protocol over HTTP, for the answers and faults that a sound one never gives."""

import json

from tests.support.web_server import Page, WebServer, as_json

NO_ARGUMENTS = {"type": "object", "properties": {}}


def listed(name, description="Does a thing.", **more):
    return {"name": name, "description": description, "inputSchema": NO_ARGUMENTS, **more}


def said(text="", **more):
    return {"result": {"content": [{"type": "text", "text": text}] if text else [], **more}}


class ScriptedMcp(WebServer):
    """`answers` maps a tool or a method to the body of a JSON-RPC reply, or to what `pages` takes."""

    def __init__(self):
        super().__init__()
        self.url = f"http://127.0.0.1:{self.port}/mcp"
        self.tools, self.answers = [], {}
        self.pages["/mcp"] = self._answer

    def _answer(self, request):
        message = request.message = json.loads(request.body)
        if "id" not in message:
            return Page(status=202)
        method = message["method"]
        answer = self.answers.get(message["params"]["name"] if method == "tools/call" else method)
        answer = answer or self._usual(method)
        if isinstance(answer, dict):
            return as_json({"jsonrpc": "2.0", "id": message["id"], **answer})
        return answer(request) if callable(answer) else answer

    def _usual(self, method):
        if method == "initialize":
            server = {"name": "scripted", "version": "1"}
            return {"result": {"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": server}}
        if method == "tools/list":
            return {"result": {"tools": self.tools}}
        return {"error": {"code": -32601, "message": "Method not found"}}
