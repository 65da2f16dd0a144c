"""A workbook as one table for each sheet."""

from typing import IO, Any
from xml.etree.ElementTree import Element

from openpyxl import load_workbook
from openpyxl.styles.numbers import BUILTIN_FORMATS, BUILTIN_FORMATS_MAX_SIZE
from openpyxl.utils.escape import unescape
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

from agents.documents import markdown
from agents.documents.cells import shown
from agents.documents.tables import Budget, Table

# Chinese, Japanese and Korean Excel has built-in formats for dates and times that openpyxl does not list.
_BUILT_IN = {
    **dict.fromkeys([*range(27, 32), 36, *range(50, 55), 57, 58], "yyyy-mm-dd"),
    **dict.fromkeys([*range(32, 36), 55, 56], "h:mm:ss"),
    **BUILTIN_FORMATS,
    44: '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)',  # openpyxl's lacks the semicolons.
}


class _Parser(WorkSheetParser):
    """Gives only the cells that exist. The public readers pad out to the furthest one, or hide merges."""

    def parse_cell(self, element: Element) -> Any:
        cell: Any = super().parse_cell(element)
        # A library that writes a formula stores no value for it, which is not an empty cell.
        if cell["value"] is None and element.get("t") != "str" and element.find(FORMULA_TAG) is not None:
            cell["value"] = "(formula not calculated)"
        return cell


def read_xlsx(package: IO[bytes]) -> str:
    book: Any = load_workbook(package, read_only=True, data_only=True, keep_links=False)
    formats = _BUILT_IN | dict(enumerate(book._number_formats, BUILTIN_FORMATS_MAX_SIZE))
    codes = {index: formats.get(style.numFmtId, "General") for index, style in enumerate(book._cell_styles)}
    budget, blocks = Budget(), []
    for sheet in book.worksheets:
        if content := _table(sheet, codes, budget).blocks(loose_titles=True):
            blocks += [markdown.heading(2, sheet.title), *content]
    return markdown.document(blocks)


def _table(sheet: Any, codes: dict[int, str], budget: Budget) -> Table:
    table, epoch = Table(budget), sheet.parent.epoch
    with sheet._get_source() as source:
        parser: Any = _Parser(source, sheet._shared_strings, data_only=True)
        for _, cells in parser.parse():
            for cell in cells:
                if isinstance(value := cell["value"], str):
                    table.put(cell["row"], cell["column"], _unescaped(value))
                elif value is not None:
                    text = shown(value, codes.get(cell["style_id"], "General"), epoch)
                    table.put(cell["row"], cell["column"], text)
    for area in parser.merged_cells.mergeCell if parser.merged_cells else []:
        table.merge(area.min_row, area.min_col, area.size["rows"], area.size["columns"])
    return table


def _unescaped(text: str) -> str:
    """Excel writes control characters as _x000D_, which can also spell ones that no database keeps."""
    if "_x" not in text:
        return text
    return unescape(text).replace("\x00", "").encode("utf-16", "surrogatepass").decode("utf-16", "replace")
