"""Which reader a file needs, told from its first bytes so that a pipe works too."""

import re
from dataclasses import replace
from functools import partial

from xentcli.tables.csv.delimited import DelimitedTable
from xentcli.tables.csv.records import WHOLE_LINES
from xentcli.tables.foreign import refuse_binary, refuse_foreign
from xentcli.tables.stream import Stream
from xentcli.tables.table import FileOptions, Table

_PARQUET = re.compile(rb"PAR1(?:[^\t\n\r -~]|$)")  # a column's name could begin with PAR1 too
_ARROW = re.compile(rb"ARROW1\0|\xff\xff\xff\xff")
_SAFETENSORS = re.compile(rb"...[\0-\x05]\0\0\0\0\{", re.DOTALL)  # the length of a header of up to 100 MB
_JSON = re.compile(rb'\s*+(?P<comments>(?:(?:```|//|#).*+\s*+)*+)(?P<array>\[\s*+)?(?P<object>\{\s*+)"|\s*+data: ?\{')
_LISTS = re.compile(rb"\s*+\[\s*+\[\s*+[-\dn]")  # a JSON array of lists, if it has commas where numpy prints none
_ARFF = re.compile(rb"(?:\s*+%.*+)*+\s*+@relation\s", re.IGNORECASE)


def open_table(stream: Stream, options: FileOptions) -> Table:
    return _binary_table(stream, options) or _text_table(stream, options)


def _binary_table(stream: Stream, options: FileOptions) -> Table | None:
    start = stream.peek(1024)
    if start.startswith((b"PK\3\4", b"PK\5\6", b"\xd0\xcf\x11\xe0")):
        from xentcli.tables import archives

        return (archives.open_zip if start.startswith(b"PK") else archives.open_workbook)(stream, options)
    if _PARQUET.match(start) or _ARROW.match(start):
        from xentcli.tables import columnar

        return (columnar.ArrowTable if _ARROW.match(start) else columnar.ParquetTable)(stream)
    if start.startswith(b"\x93NUM") or _SAFETENSORS.match(start):
        from xentcli.tables import stored_arrays
        from xentcli.tables.array_table import ArrayTable

        if _SAFETENSORS.match(start):
            return ArrayTable(stream := stream.as_plain_file(), stored_arrays.safetensors_arrays(stream))
        return ArrayTable(
            stream, [stored_arrays.npy_array(stream.reopened, "", stream.name)], rows_as_lists=options.rows_as_lists
        )
    if options.delimiter != WHOLE_LINES or b"\0" in start:
        refuse_foreign(stream.name, start)
    if options.encoding is None:
        refuse_binary(stream.name, start)
    return None


def _text_table(stream: Stream, options: FileOptions) -> Table:
    stream.transcode(options.encoding)
    if options.delimiter is not None:
        return DelimitedTable(stream, options)
    if _JSON.match(stream.peek(1000)):
        return _json_table(stream, options)
    if _LISTS.match(start := stream.peek(1000)) and not re.search(rb"[\d.]\s+[-\d.]|\]\s*\[", start):
        from xentcli.tables import json_document

        return DelimitedTable(stream.converted(partial(json_document.write_lines, stream)), options)
    if _ARFF.match(stream.peek(1 << 16)):
        from xentcli.tables import arff

        converted = stream.converted(partial(arff.write_csv, stream))
        return DelimitedTable(converted, replace(options, delimiter=",", header=True))
    return DelimitedTable(stream, options)


def _json_table(stream: Stream, options: FileOptions) -> Table:
    from xentcli.tables import json_document, responses
    from xentcli.tables.jsonl import JsonLinesTable

    start, word = stream.peek(1 << 16), "line"
    found = _JSON.match(start)
    if found and found["object"] and not found["comments"]:
        first_line, has_more, _ = start.lstrip().partition(b"\n")
        if found["array"] or (has_more and first_line.rstrip().endswith((b"{", b"[", b","))):
            stream, word = stream.converted(partial(json_document.write_lines, stream)), "record"
    if responses.are_responses(stream):
        return responses.ResponsesTable(stream, word, skip_missing=options.skip_missing)
    return JsonLinesTable(stream, word)
