"""Records whose fields have fixed lengths, which a channel's options define."""

from itertools import islice

from quayline.errors import PathError, suggest
from quayline.formats.fixed.layout import FixedLayout, check_one_line
from quayline.formats.fixed.options import FixedOptions
from quayline.formats.records import LINE
from quayline.formats.table import TableFormat
from quayline.formats.table.layout import newline_of
from quayline.formats.table.message import TableMessage
from quayline.formats.table.paths import compile_path


class Fixed(TableFormat[FixedOptions]):
    name = "fixed"
    extension = "txt"
    options_type = FixedOptions

    def layout_of(self, text: str) -> FixedLayout:
        head = "".join(line[0] for line in islice(LINE.finditer(text), self.options.skip_lines))
        return FixedLayout(self.options, head, newline_of(text) * self.options.line_breaks)

    def create(self) -> TableMessage:
        return self.parse_text(newline_of("") * self.options.skip_lines)

    def check_path(self, path: str) -> None:
        """Where fields are defined, a path to any other can never match."""
        compiled, layout = compile_path(path), self.layout_of("")
        column = compiled.column if compiled else None
        if layout.fields and column is not None and layout.find(column) is None:
            place = f"column {max(path.find(str(column)), 0) + 1}"
            remedy = suggest(str(column), layout.columns.names)
            raise PathError("no such field is defined", place=place, remedy=remedy, data=path)

    def escape(self, value: str, before: str) -> str:
        check_one_line(value)
        return value
