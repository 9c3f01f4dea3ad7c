"""Java's named sets of characters, such as `\\w` and `\\p{Punct}`, as members of a `regex` set."""

import regex

_CASED_CATEGORIES = r"\p{gc=Lu}\p{gc=Ll}\p{gc=Lt}"
_CASED = r"\p{Lowercase}\p{Uppercase}\p{gc=Lt}"
_CATEGORIES = """
    L Lu Ll Lt Lm Lo M Mn Me Mc N Nd Nl No Z Zs Zl Zp C Cc Cf Co Cs Cn
    P Pd Ps Pe Pc Po Pi Pf S Sm Sc Sk So
"""

# Java matches these names by exact letter case.
_PLAIN = {
    **{name: rf"\p{{gc={name}}}" for name in _CATEGORIES.split()},
    "LC": _CASED_CATEGORIES,
    "LD": r"\p{gc=L}\p{gc=Nd}",
    "L1": r"\x00-\xff",
    "all": r"\x00-\U0010ffff",
    "ASCII": r"\x00-\x7f",
    "Alnum": "0-9A-Za-z",
    "Alpha": "A-Za-z",
    "Blank": r"\t\x20",
    "Cntrl": r"\x00-\x1f\x7f",
    "Digit": "0-9",
    "Graph": r"\x21-\x7e",
    "Lower": "a-z",
    "Print": r"\x20-\x7e",
    "Punct": r"\x21-\x2f\x3a-\x40\x5b-\x60\x7b-\x7e",
    "Space": r"\t-\r\x20",
    "Upper": "A-Z",
    "XDigit": "0-9A-Fa-f",
    "javaAlphabetic": r"\p{Alphabetic}",
    "javaDigit": r"\p{gc=Nd}",
    "javaISOControl": r"\p{gc=Cc}",
    "javaLetter": r"\p{gc=L}",
    "javaLetterOrDigit": r"\p{gc=L}\p{gc=Nd}",
    "javaLowerCase": r"\p{Lowercase}",
    "javaSpaceChar": r"\p{gc=Z}",
    "javaTitleCase": r"\p{gc=Lt}",
    "javaUpperCase": r"\p{Uppercase}",
    "javaWhitespace": r"\t-\r\x1c-\x20\u1680\u2000-\u2006\u2008-\u200a\u2028\u2029\u205f\u3000",
}
# What the POSIX names mean after `Is`, or under the flag U.
_UNICODE_POSIX = {
    "ALNUM": r"\p{Alphabetic}\p{gc=Nd}",
    "ALPHA": r"\p{Alphabetic}",
    "BLANK": r"\t\p{gc=Zs}",
    "CNTRL": r"\p{gc=Cc}",
    "DIGIT": r"\p{gc=Nd}",
    "GRAPH": r"[^\p{gc=Z}\p{gc=Cc}\p{gc=Cs}\p{gc=Cn}]",
    "LOWER": r"\p{Lowercase}",
    "PRINT": r"[^\p{gc=Zl}\p{gc=Zp}\p{gc=Cc}\p{gc=Cs}\p{gc=Cn}]",
    "PUNCT": r"\p{gc=P}",
    "SPACE": r"\p{White_Space}",
    "UPPER": r"\p{Uppercase}",
    "XDIGIT": r"\p{gc=Nd}\p{Hex_Digit}",
}
_UNICODE = {
    **_UNICODE_POSIX,
    "ALPHABETIC": r"\p{Alphabetic}",
    "ASSIGNED": r"\P{gc=Cn}",
    "CONTROL": r"\p{gc=Cc}",
    "IDEOGRAPHIC": r"\p{Ideographic}",
    "LETTER": r"\p{gc=L}",
    "LOWERCASE": r"\p{Lowercase}",
    "PUNCTUATION": r"\p{gc=P}",
    "TITLECASE": r"\p{gc=Lt}",
    "UPPERCASE": r"\p{Uppercase}",
    "WORD": r"\p{Alphabetic}\p{gc=M}\p{gc=Nd}\p{gc=Pc}\u200c\u200d",
    **dict.fromkeys(("HEXDIGIT", "HEX_DIGIT"), _UNICODE_POSIX["XDIGIT"]),
    **dict.fromkeys(("WHITESPACE", "WHITE_SPACE"), _UNICODE_POSIX["SPACE"]),
}
_IGNORING_CASE = {
    **dict.fromkeys(("Lu", "Ll", "Lt"), _CASED_CATEGORIES),
    **dict.fromkeys(("Lower", "Upper"), "A-Za-z"),
    **dict.fromkeys(("javaLowerCase", "javaUpperCase", "javaTitleCase"), _CASED),
    **dict.fromkeys(("LOWER", "UPPER", "LOWERCASE", "UPPERCASE", "TITLECASE"), _CASED),
}
_SHORTHANDS = {
    "d": "0-9",
    "h": r"\t\x20\xa0\u1680\u180e\u2000-\u200a\u202f\u205f\u3000",
    "s": _PLAIN["Space"],
    "v": r"\n-\r\x85\u2028\u2029",
    "w": "0-9A-Z_a-z",
}
_UNICODE_SHORTHANDS = {"d": _UNICODE["DIGIT"], "s": _UNICODE["SPACE"], "w": _UNICODE["WORD"]}


def shorthand(letter: str, flags: frozenset[str]) -> str:
    """The members of `\\d`, `\\h`, `\\s`, `\\v` or `\\w`."""
    return ("U" in flags and _UNICODE_SHORTHANDS.get(letter)) or _SHORTHANDS[letter]


def named(name: str, flags: frozenset[str]) -> str | None:
    """The members of `\\p{name}`, if that is supported."""

    def among(table: dict[str, str], key: str) -> str | None:
        members = table.get(key)
        return _IGNORING_CASE.get(key, members) if members and "i" in flags else members

    kind, _, value = name.rpartition("=")
    if "=" in name:
        if kind.lower() in ("gc", "general_category"):
            return among(_PLAIN, value)
        kinds = {"sc": "Script", "script": "Script", "blk": "Block", "block": "Block"}
        return _from_library(kinds[kind.lower()], value) if kind.lower() in kinds else None
    prefix, rest = name[:2], name[2:]
    if prefix == "In":
        return _from_library("Block", rest)
    if prefix == "Is":
        return among(_UNICODE, rest.upper()) or among(_PLAIN, rest) or _from_library("Script", rest)
    return ("U" in flags and among(_UNICODE_POSIX, name.upper())) or among(_PLAIN, name)


def _from_library(kind: str, value: str) -> str | None:
    members = rf"\p{{{kind}={value}}}"
    try:
        regex.compile(members, cache_pattern=False)
    except (regex.error, OverflowError):  # it tries the name as a number, and "Inf" overflows
        return None
    return members
