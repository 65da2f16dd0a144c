"""Files that pages and the API both hand out."""

import re
import unicodedata

from django.http import HttpResponse
from django.utils.http import content_disposition_header

from agents.errors import NotFound
from agents.models import PlaybookVersion, Run
from review.pages.deliverable import as_markdown

# File systems allow a name 255 bytes, and one character can take four.
TITLE_IN_A_NAME = 56


def deliverable(run: Run, address: str) -> HttpResponse:
    """`address` is where a reader of the file can see how the run stands now."""
    if run.conclusion is None:
        raise NotFound("This run has no conclusion yet.")
    name = f"{_file_name(run.goal.title)}-r{run.conclusion.revision}.md"
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return HttpResponse(as_markdown(run, address), "text/markdown; charset=utf-8", headers=headers)


def _file_name(title: str) -> str:
    """Only letters, marks and digits, of any script: nothing that a path, a header or a shell would read."""
    kept = "".join(c if unicodedata.category(c)[0] in "LMN" else "-" for c in title)
    return re.sub("-+", "-", kept).strip("-")[:TITLE_IN_A_NAME].rstrip("-") or "deliverable"


def patch(run: Run) -> HttpResponse:
    if not run.has_workspace:
        raise NotFound("This run has no workspace.")
    body = run.workspace.store.patch(run.workspace.base, run.artifact_version)
    disposition = f'attachment; filename="holdgate-{run.artifact_version[:7]}.patch"'
    return HttpResponse(body, content_type="text/x-diff", headers={"Content-Disposition": disposition})


def playbook(saved: PlaybookVersion) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, f"{saved.name}.yaml")}
    return HttpResponse(saved.text, "application/yaml", headers=headers)
