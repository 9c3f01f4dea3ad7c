"""Reports as JUnit XML, which CI servers show."""

import re
from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from quayline.documents.base import Json
from quayline.proof.wording import REASONS, lines_of

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def junit_xml(reports: Iterable[Json], *, strict: bool) -> bytes:
    """With `strict`, an untested channel is a failure."""
    root = Element("testsuites", name="quayline verify")
    for report in reports:
        suite = SubElement(root, "testsuite", name=report["channelId"])
        for sample in report["samples"]:
            case = SubElement(suite, "testcase", classname=report["channelId"], name=sample["id"])
            case.attrib |= {key: str(sample[key]) for key in ("file", "line") if key in sample}
            if sample["status"] == "failed":
                failure = SubElement(case, "failure", message=sample["mismatches"][0]["text"])
                failure.text = "\n".join(
                    line for it in sample["mismatches"] for line in lines_of(it)
                )
            elif sample["status"] != "passed":
                SubElement(case, "skipped", message=REASONS[sample["status"]])
        if report["status"] == "untested":
            case = SubElement(suite, "testcase", classname=report["channelId"], name="(untested)")
            SubElement(
                case, "failure" if strict else "skipped", message="no expectation was checked"
            )
    for each in (root, *root):
        for key, tag in (("tests", "testcase"), ("failures", "failure"), ("skipped", "skipped")):
            each.set(key, str(len(each.findall(f".//{tag}"))))
    indent(root)
    text = tostring(root, encoding="unicode")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{_NOT_IN_XML.sub("?", text)}\n'.encode()
