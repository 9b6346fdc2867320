"""Which reader a file needs, told from its first bytes so that a pipe works too."""

import re

from xentcli.errors import XentError
from xentcli.tables.csv.delimited import DelimitedTable
from xentcli.tables.stream import Stream
from xentcli.tables.table import FileOptions, Table

_UNREADABLE = {
    b"PK\x03\x04": ("a workbook or a zip archive", "Save it as CSV. From an .npz or a zip, take out the file."),
    b"\xd0\xcf\x11\xe0": ("a workbook", "Save it as CSV."),
    b"\x28\xb5\x2f\xfd": ("compressed with zstd", "Pipe it through zstdcat."),
    b"\xfd7zXZ": ("compressed with xz", "Pipe it through xzcat."),
    b"BZh9": ("compressed with bzip2", "Pipe it through bzcat."),
}
_PARQUET = re.compile(rb"PAR1[^\t\n\r -~]")  # a column's name could begin with PAR1 too
# Also a JSON array, and objects under comments, whose faults the JSON reader explains best.
_JSON = re.compile(rb'\s*+(?:(?:```|//|#).*+\s*+)*+(?:\[\s*+)?\{\s*+"')


def open_table(stream: Stream, options: FileOptions) -> Table:
    start = stream.peek(8)
    for magic, (what, advice) in _UNREADABLE.items():
        if start.startswith(magic):
            raise XentError(f"{stream.name} is {what}.", advice)
    if start.startswith(b"\x93NUMPY"):
        from xentcli.tables.npy import NpyTable

        return NpyTable(stream)
    if _PARQUET.match(start):
        from xentcli.tables.parquet import ParquetTable

        return ParquetTable(stream)
    stream.transcode(options.encoding)
    if options.delimiter is None and _JSON.match(stream.peek(1000)):
        from xentcli.tables.jsonl import JsonLinesTable

        return JsonLinesTable(stream)
    return DelimitedTable(stream, options)
