"""What the names in a path mean in one document."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from lxml import etree

from quayline.errors import NodeError
from quayline.formats.xml.parsing import Element
from quayline.formats.xml.xpath import Name

Scope = Mapping[str | None, str]
"""The prefixes in force at an element. None is the default namespace."""

RESERVED = {"xml": "http://www.w3.org/XML/1998/namespace", "xmlns": "http://www.w3.org/2000/xmlns/"}


class Namespaces:
    """A prefix means each namespace that the document gives it anywhere, as does no prefix."""

    def __init__(self, root: Element, configured: Mapping[str, str]) -> None:
        self._fixed = {prefix: (uri,) for prefix, uri in {**configured, **RESERVED}.items()}
        self._declared: dict[str, dict[str, None]] = {"": {root.nsmap.get(None, ""): None}}
        self._tags: dict[Name, tuple[str, ...]] = {}
        self.learn(root)

    def learn(self, element: Element) -> None:
        declarations: Any = etree.iterwalk(element, events=("start-ns",))
        for _, (prefix, uri) in declarations:
            if uri not in (uris := self._declared.setdefault(prefix, {})):
                uris[uri] = None
                self._tags.clear()

    def uris(self, name: Name) -> tuple[str, ...]:
        if name.is_attribute and not name.prefix:
            return ("",)
        if uris := self._fixed.get(name.prefix) or self._declared.get(name.prefix):
            return tuple(uris)
        cause = "the path has a prefix that the document does not declare"
        remedy = "leave the prefix out, or name its namespace in formatOptions.namespaces"
        raise NodeError(cause, remedy=remedy, data=name.prefix)

    def tags(self, name: Name) -> tuple[str, ...]:
        """The name as lxml has it, in each namespace that it may mean."""
        if name not in self._tags:
            tags = (f"{{{uri}}}{name.local}" if uri else name.local for uri in self.uris(name))
            self._tags[name] = ("*",) if name.local == "*" else tuple(tags)
        return self._tags[name]

    def bind(self, parts: Iterable[str | Name]) -> etree.XPath:
        prefixes: dict[str, str] = {}
        texts = (part if isinstance(part, str) else self._test(part, prefixes) for part in parts)
        return _compiled("".join(texts), *prefixes.items())

    def spell(self, name: Name, scope: Scope) -> tuple[str, str]:
        """How to write a new name in a scope, and any declaration that must go with it."""
        if not name.prefix:
            return name.local, ""
        uris = self.uris(name)
        if name.prefix in RESERVED or scope.get(name.prefix) in uris:
            return f"{name.prefix}:{name.local}", ""
        for prefix, uri in scope.items():
            if uri in uris and (prefix or not name.is_attribute):
                return f"{prefix}:{name.local}" if prefix else name.local, ""
        prefix = name.prefix
        while prefix in scope:
            prefix += "_"
        return f"{prefix}:{name.local}", declaration(prefix, uris[0])

    def _test(self, name: Name, prefixes: dict[str, str]) -> str:
        uri, *others = uris = self.uris(name)
        if others:
            # A namespace's name holds no brace or double quote.
            listed = "".join(f"{{{each}}}" for each in uris)
            among = f"""[contains("{listed}", concat('{{', namespace-uri(), '}}'))]"""
            return f"*{among}" if name.local == "*" else f"*[local-name()='{name.local}']{among}"
        return (
            f"{prefixes.setdefault(uri, f'n{len(prefixes)}')}:{name.local}" if uri else name.local
        )


def declaration(prefix: str | None, uri: str) -> str:
    name = f"xmlns:{prefix}" if prefix else "xmlns"
    return f' {name}="{uri.replace("&", "&amp;")}"'


@lru_cache(maxsize=1024)
def _compiled(text: str, *prefixes: tuple[str, str]) -> etree.XPath:
    return etree.XPath(text, namespaces={prefix: uri for uri, prefix in prefixes}, regexp=False)
