"""The HL7 dictionary's wording: names as the standard spells them, and as analysts say them."""

import re
from functools import cache, lru_cache

from quayline.formats.hl7.segment_names import SEGMENT_NAMES

_SMALL_WORDS = re.compile("a|an|and|as|at|by|for|from|in|of|on|or|per|the|to|with")
_ACRONYMS = """
    BC BP CCL CHAMPUS CMS CPU CRL DEA DMV DOB DRG EI ESR HCFA HD ID III IRB IV LOA MD MFN NDC OCE
    OID PAC PCCL POA PRN PSRO SSN UB UID UOM UR VAT VIP
"""
# hl7apy has each name in capitals, with an underscore for any run of punctuation.
_PUNCTUATION = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r" S\b", "'s"),
        (r"\bDate Time\b", "Date/Time"),
        (r"\b(Quantity|Timing) (Timing|Quantity)\b", r"\1/\2"),
        (r" E G (.*)", r" (e.g., \1)"),
        (r"\b(Sub|Re|Pre|Non|Semi) (?=[A-Z])", r"\1-"),
        (
            r"^(Phone Number|SSN Number|Driver's License Number) (Home|Business|Patient)$",
            r"\1 - \2",
        ),
        (r"\bIds\b", "IDs"),
    )
]

_COMMON_SEGMENTS = """
    PID PV1 MSH OBX OBR ORC EVN MSA NK1 IN1 DG1 AL1 GT1 PV2 PD1 MRG NTE SPM PR1 FT1 SCH RXA RXE RXO
    RXR TXA ERR
"""
COMMON_SEGMENTS = _COMMON_SEGMENTS.split()

# Words that search takes as the same, each with the one that stands for them.
_SAME_WORDS = {
    "acknowledgment": "ack acknowledgement",
    "admit": "admission",
    "allergy": "allergen",
    "date": "datetime timestamp",
    "date birth": "dob birthdate birthday",
    "diagnosis": "dx",
    "doctor": "physician provider clinician",
    "family": "surname",
    "id": "identifier",
    "number": "no num",
    "phone": "telephone tel",
    "sex": "gender",
    "visit": "encounter",
    "zip": "postcode zipcode",
}
_STANDS_FOR = {word: main for main, words in _SAME_WORDS.items() for word in words.split()}

# What analysts say where the standard has other words, or the same words in many places.
_EVERYDAY = {
    "MSH-7": "message date, message time",
    "MSH-9.2": "trigger event",
    "MSH-10": "control id, message id",
    "MSH-12": "version, hl7 version",
    "PID-3": "mrn, medical record number, medical record, id, hospital number",
    "PID-5": "name, full name",
    "PID-5.1": "last name, surname",
    "PID-5.2": "first name, forename",
    "PID-5.3": "middle name, middle initial",
    "PID-7": "date of birth, date time of birth",
    "PID-8": "sex",
    "PID-11": "address, home address",
    "PID-11.1": "street, street address",
    "PID-11.3": "city, town",
    "PID-11.4": "state",
    "PID-11.5": "zip, zip code, postal code",
    "PID-13": "phone, phone number, home phone, mobile phone, cell phone",
    "PID-13.4": "email, email address",
    "PID-14": "work phone",
    "PID-15": "language",
    "PID-18": "account number, fin, financial number",
    "PID-19": "ssn, social security number",
    "PID-22": "ethnicity",
    "PID-29": "date of death",
    "PD1-4": "pcp, gp, primary care doctor",
    "PV1-3": "location",
    "PV1-3.1": "ward, nursing unit",
    "PV1-3.2": "room",
    "PV1-3.3": "bed",
    "PV1-19": "csn, visit id",
    "OBR-3": "accession number, accession",
    "OBR-4": "test code, order code",
    "OBR-7": "collection time, collection date",
    "OBX-3": "loinc, loinc code, result code",
    "OBX-5": "result, result value, lab result",
    "OBX-7": "reference range, normal range",
    "DG1-3": "icd, icd code, icd 10",
    "IN1-4": "payer, insurer",
    "IN1-36": "member id, subscriber id",
    "RXE-2": "medication, drug",
    "RXA-5": "vaccine, cvx",
}


@cache
def title(name: str) -> str:
    """`DATE_TIME_OF_BIRTH` as `Date/Time of Birth`."""
    words = re.sub(" {2,}", "", name).replace("_", " ").split()  # two names have a gap in a word
    # A last word such as PID says which segment's field this is, among several of one name.
    has_suffix = len(words) > 1 and words[-1] in SEGMENT_NAMES and words[-1] not in ("DRG", "PAC")
    suffix = f" - {words.pop()}" if has_suffix else ""
    text = " ".join(_cased(word, is_inner=0 < at < len(words) - 1) for at, word in enumerate(words))
    for pattern, replacement in _PUNCTUATION:
        text = pattern.sub(replacement, text)
    return text + suffix


def _cased(word: str, *, is_inner: bool) -> str:
    if word in _ACRONYMS.split() or (len(word) < 5 and not word.isalpha()):
        return word
    return word.lower() if is_inner and _SMALL_WORDS.fullmatch(word.lower()) else word.capitalize()


@lru_cache(maxsize=4096)
def terms(text: str) -> frozenset[str]:
    """The words that matter to a search, each in one form."""
    words = re.findall(r"\w+", re.sub(r"['’]s\b", "", text.lower()).replace("_", " "))
    singular = (re.sub(r"(?<=..[^isu])s$", "", re.sub("ies$", "y", word)) for word in words)
    usual = " ".join(_STANDS_FOR.get(word, word) for word in singular)
    usual = usual.replace("last name", "family name").replace("first name", "given name")
    return frozenset(word for word in usual.split() if not _SMALL_WORDS.fullmatch(word))


def everyday_paths(wanted: frozenset[str]) -> list[str]:
    return [
        path
        for path, phrases in _EVERYDAY.items()
        if wanted - {"patient"} in map(terms, phrases.split(","))
    ]


def familiarity(tag: str) -> int:
    """Lower for a segment that analysts meet more often."""
    return COMMON_SEGMENTS.index(tag) if tag in COMMON_SEGMENTS else len(COMMON_SEGMENTS)
