"""What a zip file holds: arrays, or a workbook. An .xls workbook comes here too."""

import json
import subprocess
import sys
import zipfile
from dataclasses import replace
from typing import IO

from xentcli.errors import Fix, XentError
from xentcli.tables import sheet_to_csv
from xentcli.tables.array_table import ArrayTable
from xentcli.tables.csv.delimited import DelimitedTable
from xentcli.tables.foreign import pickled
from xentcli.tables.stored_arrays import npz_arrays
from xentcli.tables.stream import BLOCK_BYTES, Stream, damaged
from xentcli.tables.table import EmptyFile, FileOptions, Table
from xentcli.text.names import listed, quoted

_MAX_UNPACKED_BYTES = 256 << 20
_MOST_ARRAYS = 10_000
_WORKBOOK_PARTS = frozenset({"xl/workbook.xml", "xl/workbook.bin", "content.xml"})


def open_zip(stream: Stream, options: FileOptions) -> Table:
    stream = stream.as_plain_file()
    try:
        archive = zipfile.ZipFile(stream.seekable_file())
        names = archive.namelist()
        if names and all(name.endswith(".npy") for name in names) and len(names) <= _MOST_ARRAYS:
            return ArrayTable(stream, npz_arrays(stream, archive))
        if not _WORKBOOK_PARTS.isdisjoint(names):
            _check_size(stream.name, sum(member.file_size for member in archive.infolist()))
            for member in archive.infolist():  # which fails if one is longer than it says
                with archive.open(member) as content:
                    while content.read(BLOCK_BYTES):
                        pass
            return open_workbook(stream, options)
    except XentError:
        raise
    except Exception as error:  # zipfile raises those of each compressor, and many of Python's own
        raise damaged(stream.name, "as a zip file, such as a workbook or an .npz", error) from None
    if any(name.endswith(".pkl") for name in names):
        raise pickled(stream.name)
    raise XentError(f"{stream.name} is a zip archive of {listed(names, 4) or 'nothing'}.", "Take the table out of it.")


def _check_size(name: str, size: int) -> None:
    if size > _MAX_UNPACKED_BYTES:
        problem = (
            f"{name} is a workbook of more than {_MAX_UNPACKED_BYTES >> 20} MiB once unpacked, which is the limit."
        )
        raise XentError(problem, "Save the sheet as CSV or Parquet.")


def open_workbook(stream: Stream, options: FileOptions) -> Table:
    stream = stream.as_plain_file()
    _check_size(stream.name, stream.size or 0)

    def convert(into: IO[bytes]) -> None:
        command = [sys.executable, "-P", "-Wignore", sheet_to_csv.__file__, *filter(None, [options.sheet])]
        with open(stream.file.fileno(), "rb", buffering=0, closefd=False) as book:
            book.seek(0)
            done = subprocess.run(command, stdin=book, stdout=into, stderr=subprocess.PIPE, check=False)
        if done.returncode:
            raise _refusal(stream.name, options.sheet, done.returncode, done.stderr.decode(errors="replace"))

    table = DelimitedTable(stream.converted(convert), replace(options, delimiter=","))
    table.line_word, table.is_sheet = "row", True
    return table


def _refusal(name: str, sheet: str | None, code: int, said: str) -> XentError:
    if code == sheet_to_csv.UNREADABLE:
        return damaged(name, "as a workbook", said.splitlines()[-1][:200])
    if code != sheet_to_csv.WHICH_SHEET:
        problem = f"{name} has a sheet with too many cells between its first and its last."
        return XentError(problem, "Delete any stray cell far from the table, or save it as CSV.")
    if not (sheets := json.loads(said.splitlines()[-1])):
        return EmptyFile(f"{name} is a workbook with no data.")
    problem = (
        f"{name} has no sheet {quoted(sheet)} with data." if sheet else f"{name} has data in {len(sheets)} sheets."
    )
    return XentError(
        f"{problem} Its sheets are {listed(sheets, 30)}.",
        fixes=[Fix("read that sheet", {"sheet": each}) for each in sheets[:6]]
        + [Fix("choose a sheet", {"sheet": ...})],
    )
