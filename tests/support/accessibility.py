"""axe-core, run inside a page."""

from tests.support.processes import ROOT

AXE = ROOT / "tests/browser/vendor/axe-core/axe.min.js"


def serious_findings(page):
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text())  # Not as a script tag, which the content security policy would refuse.
    found = page.evaluate("axe.run({preload: false, resultTypes: ['violations']})")["violations"]
    serious = [each for each in found if each["impact"] in ("serious", "critical")]
    return [
        (each["id"], node["html"][:200], node["failureSummary"]) for each in serious for node in each["nodes"]
    ]
