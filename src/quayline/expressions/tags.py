"""Node tags, `{indicator[options]:path}`. This is the one parser that finds them."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property, lru_cache

from quayline.errors import ExpressionError, suggest
from quayline.expressions.dates import compile_date_pattern


class TagKind(StrEnum):
    SOURCE = "s"
    MESSAGE = "m"
    MESSAGE_CACHE = "mc"
    CHANNEL_CACHE = "cc"
    SHARED_CACHE = "sc"
    VARIABLE = "v"
    VARIABLE_PASSWORD = "v-pass"
    CONNECTION_PASSWORD = "ws-pass"
    METADATA = "s-metadata"
    SYSTEM_DATE = "SYSTEM_DATE"
    MESSAGE_ID = "MESSAGE_ID"
    CHANNEL_ID = "CHANNEL_ID"
    OPEN_BRACE = "OPEN_BRACE"


_NAMED = [kind for kind in TagKind if kind.isupper()]
_INDICATORS = [kind for kind in TagKind if kind.islower()]
_DEFAULT_DATE = "yyyyMMddHHmmss"

# JSON's braces are followed by a quote, a space or a brace, so none of those starts a tag.
_TAG = re.compile(r"""\{([^\s"'{}][^{}\r\n]*+)(\}?)""")
_INDICATED = re.compile(r"([A-Za-z][\w-]*+)?((?:\[[^\]]*+\])*+):(?!:)(.*)")
_WITH_OPTIONS = re.compile(r"(\w++)(?:\[(.*)\])?")


@dataclass(frozen=True, slots=True)
class Tag:
    kind: TagKind
    path: str
    """A node path, key, name or date pattern, as the kind has it."""
    place: str
    required: bool = False
    default: str | None = None
    raw: bool = False

    @property
    def name(self) -> str:
        """The same for all tags that have the same value."""
        return f"{self.kind}{'[raw]' * self.raw}:{self.path}"

    @property
    def is_password(self) -> bool:
        return self.kind in (TagKind.VARIABLE_PASSWORD, TagKind.CONNECTION_PASSWORD)

    def settle(self, found: str) -> str:
        """The tag's value, once its options have had their say about a blank one."""
        if found.strip():
            return found
        if self.default is not None:
            return self.default
        if self.required:
            remedy = "filter such messages out first, or give the tag a [default=...]"
            cause = "a required tag has no value"
            raise ExpressionError(cause, place=self.place, remedy=remedy, data=self.path)
        return found


Resolve = Callable[[Tag], str]
Escape = Callable[[str, str], str]
"""Makes a value safe for where it lands, given the template's fixed text before it."""


@dataclass(frozen=True)
class Template:
    parts: tuple[str | Tag, ...]

    @cached_property
    def tags(self) -> list[Tag]:
        return [part for part in self.parts if isinstance(part, Tag)]

    @property
    def fixed_start(self) -> str:
        return self.parts[0] if self.parts and isinstance(self.parts[0], str) else ""

    def fill(self, resolve: Resolve, escape: Escape | None = None) -> str:
        """Values go straight into the result, so that none is ever scanned for tags."""
        filled, before = [], ""
        for part in self.parts:
            if isinstance(part, str):
                before += part
                filled.append(part)
            else:
                value = part.settle(resolve(part))
                filled.append(value if part.raw or not escape else escape(value, before))
                before += "x" * bool(value)  # the value may have begun a cell or a name
        return "".join(filled)


@lru_cache(maxsize=1024)
def compile_template(text: str) -> Template:
    parts: list[str | Tag] = []
    fixed, taken = "", 0
    line, line_start = 1, 0
    for found in _TAG.finditer(text):
        gap = text[taken : found.start()]
        if "\n" in gap:
            line, line_start = line + gap.count("\n"), taken + gap.rindex("\n") + 1
        column = f"column {found.start() - line_start + 1}"
        place = f"line {line}, {column}" if line > 1 else column
        if not found[2]:
            remedy = "end it with }, or write {OPEN_BRACE} for a plain brace"
            raise ExpressionError("a tag is not closed", place=place, remedy=remedy, data=found[0])
        tag, fixed, taken = _read_tag(found[1], place), fixed + gap, found.end()
        if tag.kind is TagKind.OPEN_BRACE:
            fixed += "{"
        else:
            parts += [fixed, tag]
            fixed = ""
    return Template(tuple(part for part in [*parts, fixed + text[taken:]] if part != ""))


def replace_tags(text: str, replacement: Callable[[Tag], str | None]) -> str:
    """The template's text with some of its tags replaced. None leaves a tag as it stands."""
    tags = iter(compile_template(text).tags)

    def replace(found: re.Match[str]) -> str:
        is_brace = _read_tag(found[1], "").kind is TagKind.OPEN_BRACE
        new = None if is_brace else replacement(next(tags))
        return found[0] if new is None else new

    return _TAG.sub(replace, text)


def _read_tag(text: str, place: str) -> Tag:
    if (named := _WITH_OPTIONS.fullmatch(text)) and named[1] in _NAMED:
        return _named_tag(TagKind(named[1]), named[2], place)
    indicated = _INDICATED.fullmatch(text)
    if not indicated:
        return Tag(TagKind.SOURCE, text, place)
    indicator, options, path = indicated.groups(TagKind.SOURCE)
    if indicator.lower() not in _INDICATORS:
        remedy = suggest(indicator, _INDICATORS)
        raise ExpressionError("unknown tag indicator", place=place, remedy=remedy, data=indicator)
    if not path.strip():
        remedy = "write it like {s:PID-3.1}"
        raise ExpressionError("the tag names nothing after its colon", place=place, remedy=remedy)
    return _with_options(TagKind(indicator.lower()), path.strip(), options, place)


def _named_tag(kind: TagKind, argument: str | None, place: str) -> Tag:
    if kind is not TagKind.SYSTEM_DATE:
        return _with_options(kind, "", f"[{argument}]" if argument else "", place)
    try:
        compile_date_pattern(argument or _DEFAULT_DATE)
    except ExpressionError as error:
        raise error.within(f"{place}, in the date pattern") from None
    return Tag(kind, argument or _DEFAULT_DATE, place)


def _with_options(kind: TagKind, path: str, options: str, place: str) -> Tag:
    words, default = set(), None
    for group in re.findall(r"\[([^\]]*)\]", options):
        # A default runs to the closing bracket, so that it may hold commas.
        listed, *rest = re.split(r"(?i)(?:\A|,) *default *=", group, maxsplit=1)
        default = rest[0] if rest else default
        if rest and re.search(r"(?i), *(?:required|raw) *\Z", rest[0]):
            remedy = "put the default last, as in [raw,default=x]"
            raise ExpressionError("an option follows the default", place=place, remedy=remedy)
        words |= {word.strip().lower() for word in listed.split(",") if word.strip()}
    for word in sorted(words - {"required", "raw"}):
        remedy = suggest(word, ["required", "raw", "default="])
        raise ExpressionError("unknown tag option", place=place, remedy=remedy, data=word)
    return Tag(kind, path, place, "required" in words, default, "raw" in words)
