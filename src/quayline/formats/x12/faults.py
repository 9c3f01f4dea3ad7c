"""What is wrong with an interchange's envelopes, in the codes that acknowledgements use."""

import re
from collections import Counter
from collections.abc import Iterator

from quayline.formats.delimited.interchange.envelopes import GROUP, Envelope, EnvelopedSegments
from quayline.formats.x12.syntax import X12Syntax

# Element I18, for TA1.
NO_ERROR = "000"
INVALID_STRUCTURE = "022"
PREMATURE_END = "023"
INVALID_CONTENT = "024"
_ISA_RULES = {
    13: ("[0-9]{9}", "018"),
    9: ("[0-9]{2}(0[1-9]|1[0-2])(0[1-9]|[12][0-9]|3[01])", "014"),
    10: ("([01][0-9]|2[0-3])[0-5][0-9]", "015"),
    14: ("[0-3]", "019"),
    15: ("[IPT]", "020"),
}
# Element 718, for AK5 and IK5.
SEGMENTS_IN_ERROR = "5"

# For each depth: the trailer is missing; its control number differs; its count is wrong.
_TRAILER_CODES = ((PREMATURE_END, "001", "021"), ("3", "4", "5"), ("2", "3", "4"))
# Services and security segments have their place outside transaction sets.
_BETWEEN_ENVELOPES = re.compile("TA[13]|IS[BEX]|S[13][AES]|SVA")


def interchange_fault(segments: EnvelopedSegments, interchange: Envelope) -> str:
    """The first one, as TA1 has room for no more."""
    faults = [
        code
        for number, (pattern, code) in _ISA_RULES.items()
        if not re.fullmatch(pattern, segments.element(interchange.header, number))
    ]
    children = interchange.children
    between = [*interchange.others, *(tag for child in children for tag in child.others)]
    ungrouped = any(child.depth != GROUP for child in children)
    if ungrouped or not all(map(_BETWEEN_ENVELOPES.fullmatch, between)):
        faults.append(INVALID_CONTENT)
    return next(iter([*faults, *_trailer_faults(segments, interchange)]), NO_ERROR)


def group_faults(segments: EnvelopedSegments, group: Envelope) -> list[str]:
    """Element 716, for AK9."""
    faults = _trailer_faults(segments, group)
    if not re.fullmatch("[0-9]{1,9}", segments.element(group.header, 6)):
        faults.append("6")
    return faults


def transaction_faults(segments: EnvelopedSegments, group: Envelope) -> Iterator[list[str]]:
    """Those of each transaction set in turn."""
    seen: Counter[str] = Counter()
    for transaction in group.children:
        faults = _trailer_faults(segments, transaction)
        control = segments.element(transaction.header, 2)
        seen[control] += 1
        if not re.fullmatch("[0-9]{3}", segments.element(transaction.header, 1)):
            faults.append("6")
        if not 4 <= len(control) <= 9:
            faults.append("7")
        if seen[control] > 1:
            faults.append("23")
        yield faults


def _trailer_faults(segments: EnvelopedSegments, envelope: Envelope) -> list[str]:
    missing, other_control, wrong_count = _TRAILER_CODES[envelope.depth]
    if not envelope.trailer:
        return [missing]
    control = segments.element(envelope.header, X12Syntax.wrappers[envelope.depth].control)
    faults = [] if segments.element(envelope.trailer, 2) == control else [other_control]
    return faults if segments.counts_truly(envelope) else [*faults, wrong_count]
