"""Test results from a JUnit XML report."""

import re
from dataclasses import dataclass
from typing import Literal
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

Result = Literal["passed", "failure", "error", "skipped"]

_PADDING = "\ufeff \t\r\n"
_OPENING = re.compile(r"<testsuites?[\s>/]")
_PATH_SEPARATORS = re.compile(r"\.py::|::|[/#]")


class BrokenReport(Exception):
    pass


@dataclass(frozen=True)
class TestResult:
    group: str
    name: str
    result: Result

    def is_named(self, wanted: str) -> bool:
        """Match a bare name, `class.name` or `path.py::name`, and each case of a parametrised test."""
        names = {self.name, self.name.partition("[")[0]}
        dotted = "." + _PATH_SEPARATORS.sub(".", wanted)
        return wanted in names or any(f".{self.group}.{name}".endswith(dotted) for name in names)


def is_report(text: str) -> bool:
    return text.lstrip(_PADDING).startswith("<") and _OPENING.search(text) is not None


def read_report(text: str) -> list[TestResult]:
    """The tests in a report; none if the text is something else."""
    if not is_report(text):
        return []
    try:
        root = fromstring(text.lstrip(_PADDING))
    except (ParseError, DefusedXmlException) as error:
        raise BrokenReport(str(error)) from error
    return [
        TestResult(case.get("classname", ""), case.get("name", ""), _result(case))
        for case in root.iter("testcase")
    ]


def _result(case: Element) -> Result:
    faults: tuple[Result, ...] = ("failure", "error", "skipped")
    for fault in faults:
        if case.find(fault) is not None:
            return fault
    # GoogleTest and CTest mark a disabled test with an attribute alone.
    return "skipped" if case.get("status") in ("notrun", "disabled", "skipped") else "passed"
