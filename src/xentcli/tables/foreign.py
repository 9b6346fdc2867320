"""Files that are not read, named for what they are."""

import re

from xentcli.errors import XentError

_EXPORT, _UNPACK = "Save the table as CSV or Parquet.", "Take the table out of it."
_KNOWN = [
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II\*\0|MM\0\*", "a picture", "Give a table of numbers."),
    (rb"%PDF-", "a PDF", "Copy the table into a text file."),
    (rb"\x89HDF", "an HDF5 file", "Save its arrays with np.savez, or its table as Parquet."),
    (rb"SQLite format 3\0", "an SQLite database", "Pipe in a query: sqlite3 -csv -header FILE 'select …'."),
    (rb"........DUCK", "a DuckDB database", _EXPORT),
    (rb"GGUF[\x01-\x09]\0", "a model's weights, as GGUF", "Give the model's output, and not the model."),
    (rb"RD[XA][23]\n|X\n\0\0\0[\x02\x03]", "an R data file", _EXPORT),
    (rb"MATLAB \d\.\d MAT", "a MATLAB file", _EXPORT),
    (rb"<stata_dta>|\$FL[23]@", "a Stata or SPSS file", _EXPORT),
    (rb"Obj\x01|ORC[\0-\x08]|ORC\n.\0", "an Avro or ORC file", _EXPORT),
    (rb"FEA1\0", "a Feather file of version 1", "Save it again with a current pandas or R."),
    (rb".{257}ustar[\0 ]|7z\xbc\xaf|Rar!\x1a", "an archive", _UNPACK),
    (rb"\x04\x22\x4d\x18", "compressed with LZ4", "Pipe it through lz4cat."),
    (rb"\x7fELF|MZ\x90\0", "a program", "Give a table of numbers."),
    (
        rb"\s*<(?:!doctype html|!DOCTYPE html|html|\?xml)",
        "HTML or XML",
        f"{_EXPORT} A failed download often looks like this.",
    ),
    (rb"version https://git-lfs", "a Git LFS pointer", "Fetch the file itself with git lfs pull."),
]
_PICKLE = re.compile(rb"\x80[\x02-\x05]")


def pickled(name: str) -> XentError:
    advice = 'In Python: safetensors.torch.save_file({"logits": logits, "labels": labels}, "output.safetensors")'
    return XentError(f"{name} is a pickle, as .pt and .pkl files are, and loading it could run any code.", advice)


def refuse_foreign(name: str, start: bytes) -> None:
    if _PICKLE.match(start):
        raise pickled(name)
    for pattern, what, advice in _KNOWN:
        if re.match(pattern, start, re.DOTALL):
            raise XentError(f"{name} is {what}.", advice)


def refuse_binary(name: str, start: bytes) -> None:
    """Text in UTF-16 or UTF-32 has NUL bytes too, but hardly another control character."""
    controls = len(re.findall(rb"[\x01-\x08\x0e-\x19]", start))
    if b"\0" in start and controls > len(start) / 100 and not start.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise XentError(f"{name} is binary data, in no format that xent reads.", _EXPORT)
