"""A run as JUnit XML, which CI systems show as a list of tests."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from dispatchlab.evals.runs import Result, Run
from dispatchlab.wording import counted

MAX_LINES = 50
_NOT_ALLOWED_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def junit_xml(run: Run, blockers: list[str]) -> str:
    """Write one test case for each eval case. It passes only if all of its trials did."""
    suites = Element("testsuites")
    suite = SubElement(suites, "testsuite", name=run.name)
    properties = SubElement(suite, "properties")
    SubElement(properties, "property", name="verdict", value="blocked" if blockers else "ship")
    for name, results in run.by_case().items():
        _add_outcome(
            SubElement(suite, "testcase", classname="eval", name=name), results, run.trials
        )
    SubElement(suite, "system-out").text = "\n".join(blockers)
    for element in (suites, suite):
        element.set("tests", str(len(run.cases)))
        element.set("failures", str(len(suite.findall("testcase/failure"))))
        element.set("errors", str(len(suite.findall("testcase/error"))))
    indent(suites)
    text = _NOT_ALLOWED_IN_XML.sub("\ufffd", tostring(suites, encoding="unicode"))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'


def _add_outcome(test: Element, results: list[Result], trials: int) -> None:
    failed = [result for result in results if result.verdict.findings]
    lost = [result for result in results if not result.verdict.is_decided]
    if failed:
        first = failed[0].verdict.findings[0]
        message = f"{len(failed)} of {counted(len(results), 'trial')} failed. {first.message}"
        lines = [f"Trial {r.trial + 1}: {f.message}" for r in failed for f in r.verdict.findings]
        failure = SubElement(test, "failure", type=first.kind, message=message)
        failure.text = "\n".join(lines[:MAX_LINES])
    elif lost:
        message = (
            f"No verdict on {len(lost)} of {counted(trials, 'trial')}: {lost[0].verdict.error}"
        )
        SubElement(test, "error", message=message)
    elif len(results) < trials:
        SubElement(test, "error", message=f"Only {len(results)} of {counted(trials, 'trial')} ran.")
