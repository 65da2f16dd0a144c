"""What the Tools page shows of one server."""

import json
from dataclasses import dataclass

from django.http import QueryDict

from agents.models import ToolServer
from agents.wording import counted, listed, shortened
from review import discovery
from review.forms.tools import EditServerForm, ToolForm


@dataclass(frozen=True)
class ServerCard:
    server: ToolServer
    digest: str
    edit: EditServerForm
    tools: list[ToolForm]
    # What was just tried on this server, so that its refusal shows beside it.
    doing: str

    @property
    def rows(self) -> list[tuple[ToolForm, str]]:
        return [(form, json.dumps(form.tool.schema, indent=2, ensure_ascii=False)) for form in self.tools]


def card(server: ToolServer, posted: QueryDict, *, may_run_commands: bool) -> ServerCard:
    doing = posted.get("do", "") if posted.get("server") == server.name else ""
    tools = list(server.tools.all())
    edit = EditServerForm(posted if doing == "edit" else None, server, may_run_commands=may_run_commands)
    forms = [ToolForm(posted if doing == "choose" else None, tool, tools) for tool in tools]
    return ServerCard(server, discovery.digest(server), edit, forms, doing)


def in_words(changes: discovery.Changes) -> str:
    kinds = (
        ("New, and counted as writes", changes.added),
        ("Changed, so counted as writes again", changes.changed),
        ("Gone", changes.removed),
    )
    return " ".join(f"{kind}: {_some(names)}." for kind, names in kinds if names) or "No tool has changed."


def _some(names: list[str]) -> str:
    shown = [shortened(name, 64) for name in names[:8]]
    return listed([*shown, counted(len(names) - 8, "other")] if len(names) > 8 else shown)
