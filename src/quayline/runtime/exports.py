"""The files that messages are exported as. Both are made in memory, so no copy stays on disk."""

import io
import zipfile
from collections.abc import Mapping, Sequence


def archive(files: Mapping[str, bytes]) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as folder:
        for name, data in files.items():
            folder.writestr(name, data)
    return packed.getvalue()


def spreadsheet(heading: Sequence[str], rows: Sequence[Sequence[str]]) -> bytes:
    """Each cell is typed as text, so none is a formula, and an id keeps its leading zeros."""
    import xlsxwriter  # late: most engines are never asked

    packed = io.BytesIO()
    with xlsxwriter.Workbook(packed, {"in_memory": True}) as book:
        sheet = book.add_worksheet("Messages")
        # The text format also holds when a person opens a cell and presses Enter.
        plain, bold = (book.add_format({"num_format": "@", "bold": each}) for each in (False, True))
        for number, row in enumerate([heading, *rows]):
            for column, text in enumerate(row):
                sheet.write_string(number, column, text, plain if number else bold)
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, len(heading) - 1, 22)
    return packed.getvalue()
