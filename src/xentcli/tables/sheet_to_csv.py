"""A workbook's sheet, turned into CSV so that it is read as that would be.

calamine holds a sheet whole, and aborts if it cannot. So it runs in a process of its own, with a cap on its memory.
"""

import csv
import json
import sys
from contextlib import suppress
from typing import Any

_MOST_MEMORY, _MOST_CELLS = 1500 << 20, 50_000_000
TOO_LARGE, UNREADABLE, WHICH_SHEET = 3, 4, 5


def _text(value: object) -> str:
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() and abs(value) < 1e18 else repr(value)
    return " ".join(str(value).splitlines())  # so that each row keeps its number


def _write_sheet(wanted: str | None) -> int:
    """From stdin to stdout. What the caller needs to know goes to stderr, as JSON."""
    import python_calamine

    book = python_calamine.CalamineWorkbook.from_filelike(sys.stdin.buffer)
    worksheets = [each for each in book.sheets_metadata if each.typ == python_calamine.SheetTypeEnum.WorkSheet]
    if wanted is None:
        names = [each.name for each in worksheets if each.visible == python_calamine.SheetVisibleEnum.Visible]
    else:
        names = [each.name for each in worksheets if each.name.casefold() == wanted.casefold()]
    sheet: Any = None
    filled: list[str] = []
    for name in names:
        if (own := book.get_sheet_by_name(name)).height:
            sheet, filled = own, [*filled, name]
    if len(filled) != 1:
        json.dump(filled or [each.name for each in worksheets if wanted], sys.stderr)
        return WHICH_SHEET
    if sheet.height * sheet.width > _MOST_CELLS:
        return TOO_LARGE
    with open(sys.stdout.fileno(), "w", encoding="utf-8", errors="replace", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(map(_text, row[-sheet.width :]) for row in sheet.iter_rows())
    return 0


def _main() -> int:
    with suppress(ImportError, ValueError):  # not on Windows, nor under a lower cap
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (_MOST_MEMORY, _MOST_MEMORY))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    try:
        return _write_sheet(sys.argv[1] if sys.argv[1:] else None)
    except MemoryError:
        return TOO_LARGE
    except BaseException as error:  # a panic in calamine is no Exception
        sys.stderr.write(f"\n{error}")
        return TOO_LARGE if "limit exceeded" in str(error) else UNREADABLE


if __name__ == "__main__":
    sys.exit(_main())
