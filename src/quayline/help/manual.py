"""The manual's pages, read once when one is first wanted."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

_HERE = Path(__file__).parent
# A wheel holds the pages here. A checkout has them at its top.
_FOLDER = _HERE / "docs" if (_HERE / "docs").is_dir() else _HERE.parents[2] / "docs"

CONTENTS = "index.md"
URI_TEMPLATE = "qie://help/{name}"


@dataclass(frozen=True)
class Page:
    path: str
    """Within the manual, such as `scripting/scripts.md`."""
    markdown: str

    @property
    def title(self) -> str:
        return self.markdown.partition("\n")[0].removeprefix("# ").replace("`", "")

    @property
    def name(self) -> str:
        return self.path.replace("/", "_")

    @property
    def uri(self) -> str:
        return URI_TEMPLATE.format(name=self.name)

    @property
    def address(self) -> str:
        """On the engine's web server."""
        return "/help" if self.path == CONTENTS else f"/help/{self.path.removesuffix('.md')}"


@cache
def pages() -> dict[str, Page]:
    """By path. A request only ever picks from these, so none can name another file."""
    files = {each.relative_to(_FOLDER).as_posix(): each for each in _FOLDER.rglob("*.md")}
    return {path: Page(path, files[path].read_text(encoding="utf-8")) for path in sorted(files)}
