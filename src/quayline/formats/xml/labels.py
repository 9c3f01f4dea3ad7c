"""The character set that an XML document declares, by its declaration or its byte order mark."""

import codecs
import re
from encodings import aliases, normalize_encoding

from quayline.formats.json.document_text import PADDING
from quayline.formats.xml.markup import DECLARATION

_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_LABEL = re.compile(r"""<\?xml\s[^<>]*?\sencoding\s*=\s*["']([\w.:-]{1,40})["']""", re.ASCII)
_VERSION = re.compile(r"""version\s*=\s*(["'])[^"']*["']""")
# Only sets in which the declaration could have been read as ASCII. .NET often labels UTF-8 as 16.
_KNOWN = re.compile(
    r"utf_8|ascii|latin_1|iso8859_(?:[2-9]|1[013-6])|cp(?:125[0-8]|437|85[02]|866|874|932|949|950)"
    r"|koi8_[ru]|mac_roman|tis_620|shift_jis|euc_(?:jp|kr)|gb(?:2312|k|18030)|big5|iso2022_jp"
)
_MORE_ALIASES = {"windows_874": "cp874", "windows_31j": "cp932", "iso8859_1": "latin_1"}
_REGISTERED = {"ascii": "US-ASCII", "shift_jis": "Shift_JIS", "mac-roman": "macintosh"}


def declared(start: str) -> str | None:
    if not (found := _LABEL.match(start.lstrip(f"{PADDING}\xef\xbb\xbf"))):
        return None
    label = normalize_encoding(found[1].lower())
    name = _MORE_ALIASES.get(label) or aliases.aliases.get(label, label)
    return codecs.lookup(name).name if _KNOWN.fullmatch(name) else None


def marked(start: bytes) -> str | None:
    return next((name for mark, name in _MARKS.items() if start.startswith(mark)), None)


def relabelled(text: str, encoding: str) -> str:
    codec = codecs.lookup(encoding).name.removesuffix("-sig")
    label = _registered_name(codec)
    if found := _LABEL.match(text):
        is_right = declared(found[0]) == codec or found[1].upper() == label
        return text if is_right else f"{text[: found.start(1)]}{label}{text[found.end(1) :]}"
    if codec in ("utf-8", "utf-16", "ascii"):
        return text
    if (declaration := DECLARATION.match(text)) and (version := _VERSION.search(declaration[0])):
        quote, end = version[1], version.end()
        return f"{text[:end]} encoding={quote}{label}{quote}{text[end:]}"
    return f'<?xml version="1.0" encoding="{label}"?>{text}'


def _registered_name(codec: str) -> str:
    """IANA's name for one of Python's, which other readers may not know."""
    if codec.startswith("cp125"):
        return f"windows-{codec[2:]}"
    name = re.sub("-(?=[lb]e$)", "", re.sub("^iso(?=[0-9])", "iso-", codec))
    return _REGISTERED.get(codec) or name.replace("_", "-").upper()
