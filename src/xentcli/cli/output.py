"""Writing to stdout and stderr."""

import io
import os
import shutil
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial

from xentcli.document import Cells, Report, RowStream
from xentcli.errors import XentError
from xentcli.render.text import Alphabet


def say(lines: Iterable[str]) -> None:
    """On stderr, if there is one."""
    if sys.stderr:
        with suppress(OSError):
            safe = map(Alphabet(sys.stderr.encoding).safe, lines)
            sys.stderr.writelines((_wrapped(line) if sys.stderr.isatty() else line) + "\n" for line in safe)
            sys.stderr.flush()


def _wrapped(line: str) -> str:
    """At words. An indented line is a command to copy, which stays whole, and its meaning."""
    import textwrap

    width = int(os.environ["COLUMNS"]) if os.environ.get("COLUMNS", "").isdecimal() else os.get_terminal_size(2).columns
    if len(line) <= width or width < 20:
        return line
    filled = partial(textwrap.fill, width=width, break_long_words=False, break_on_hyphens=False)
    if not line.startswith(" "):
        return filled(line)
    command, mark, meaning = line.rpartition("  # ")
    if not mark:
        return line
    comment = filled(meaning, initial_indent="      # ", subsequent_indent="      # ")
    return f"{command.rstrip()}\n{comment}".lstrip("\n")


class Output:
    def __init__(self, kind: str, *, must_finish: bool) -> None:
        if sys.stdout is None:
            raise XentError("The output cannot be written: stdout is closed.")
        self.kind, self.must_finish, self.is_closed = kind, must_finish, False
        if isinstance(sys.stdout, io.TextIOWrapper):
            # Only the terminal report is for the screen; the other formats are files, and files are UTF-8.
            encoding = None if kind == "table" else "utf-8"
            sys.stdout.reconfigure(
                encoding=encoding, errors="backslashreplace", line_buffering=False, write_through=False
            )

    def write(self, pieces: Iterable[str]) -> None:
        try:
            if not self.is_closed:
                sys.stdout.writelines(pieces)
                sys.stdout.flush()
        except BrokenPipeError:
            self.is_closed = True
            if not self.must_finish:
                raise ReaderGone from None
        except OSError as error:
            raise XentError(f"The output cannot be written: {error.strerror}.") from None

    def stream(self, header: Sequence[str]) -> RowStream:
        """For rows that are written as they are read. A fault in the first block leaves nothing on stdout."""
        from xentcli.render import delimited

        unwritten = [delimited.header_line(header)] if self.kind == "csv" else []

        def text(columns: Sequence[Cells]) -> str:
            return delimited.lines(columns) if self.kind == "csv" else delimited.number_lines(columns[-1])

        def write(lines: str) -> None:
            self.write([unwritten.pop(), lines] if unwritten else [lines])

        return RowStream(text, write)

    def write_report(self, report: Report) -> None:
        if self.kind == "quiet":
            from xentcli.render.delimited import number_lines

            self.write(map(number_lines, report.values))
        elif self.kind == "csv" and report.records:
            from xentcli.render.delimited import csv_pieces

            self.write(csv_pieces(report.records))
        elif self.kind == "json":
            from xentcli.render.json import pieces

            self.write(pieces(report))
        elif self.kind != "csv":
            self.write(line + "\n" for line in self._lines(report))

    def _lines(self, report: Report) -> Iterable[str]:
        if self.kind == "table":
            from xentcli.render.terminal import Terminal

            colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
            return Terminal(sys.stdout.encoding, shutil.get_terminal_size().columns, colour=colour).lines(report)
        from xentcli.render import latex, markdown

        return (latex if self.kind == "latex" else markdown).lines(report)  # type: ignore[no-any-return]


class ReaderGone(Exception):
    """Whatever was reading the output, such as `head`, has had enough."""
