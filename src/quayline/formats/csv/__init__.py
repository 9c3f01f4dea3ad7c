"""CSV as RFC 4180 defines it, and as spreadsheets save it."""

from quayline.errors import ParseError
from quayline.formats.csv import templates
from quayline.formats.csv.dialect import dialect_for
from quayline.formats.csv.heading import find_table
from quayline.formats.csv.layout import CsvLayout
from quayline.formats.csv.options import CsvOptions
from quayline.formats.table import TableFormat
from quayline.formats.table.layout import line_at, newline_of
from quayline.formats.table.message import TableMessage


class Csv(TableFormat[CsvOptions]):
    name = "csv"
    extension = "csv"
    options_type = CsvOptions

    def layout_of(self, text: str) -> CsvLayout:
        dialect, start = find_table(text, self.options)
        first = dialect.record.match(text, start)
        assert first
        header, ending = first.groups() if self.options.header else ("", "")
        try:
            dialect.check_quotes(header)
        except ParseError as error:
            raise error.within(line_at(text, start)) from None
        return CsvLayout(
            self.options, dialect, (text[:start], header, ending), newline_of(first[2])
        )

    def create(self) -> TableMessage:
        newline = newline_of("")
        dialect = dialect_for(self.options.separator or ",", bool(self.options.trim_spaces))
        head = newline * (self.options.skip_lines or 0), "", newline * self.options.header
        return TableMessage(self, CsvLayout(self.options, dialect, head, newline), [], [""])

    def escape(self, value: str, before: str) -> str:
        return templates.escape(value, before, self.options)
