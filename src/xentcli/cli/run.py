"""From a command's options to its output: the steps that every command shares."""

import math
import os
import re
import shutil
import sys
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from fractions import Fraction
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click
import numpy as np

from xentcli.cli.progress import showing_progress
from xentcli.core.conventions import BITS, NATS, Conventions, Unit
from xentcli.core.exact import to_float
from xentcli.document import Report
from xentcli.errors import UsageError, XentError
from xentcli.inputs.choices import Choices
from xentcli.render.text import Alphabet
from xentcli.reports.view import View
from xentcli.stats.explanations import Expected
from xentcli.tables.table import FileOptions
from xentcli.text.lists import is_vector, split_labels, split_rows
from xentcli.text.numbers import exact_number, to_ascii

Options = dict[str, Any]
EXPECT_MISSED = 3
_LARGE_ARRAY_BYTES = 16 << 20


def run(options: Options, build: Callable[[Choices, View], Report], default_unit: Unit = NATS) -> None:
    # Once it has freed one large array, glibc reuses the memory of blocks and does not map each afresh.
    np.empty(_LARGE_ARRAY_BYTES, np.uint8)
    view = _view(options, default_unit)
    choices, picture = _choices(options, view), options["plot"]
    if picture:
        _check_picture(picture, options)
    streams_to_screen = view.format in ("quiet", "csv") and sys.stdout.isatty()
    with np.errstate(all="ignore"):
        with showing_progress():
            report = build(choices, view)
        # Drawing first means that a failure prints nothing, but a streamed report has no picture until it is out.
        drawn = bool(picture and report.picture)
        if drawn:
            _draw(report, picture)
        with showing_progress(view.format in ("quiet", "csv") and not streams_to_screen):
            _write(report, view)
        if picture and not drawn:
            _draw(report, picture)
    if view.format in ("quiet", "csv"):
        alphabet = Alphabet(sys.stderr.encoding)
        unit = [f"Unit: {report.unit}."] if view.format == "csv" else []
        for line in [*unit, *report.statements, *report.check]:
            click.echo(alphabet.safe(line), err=True)
    if report.missed:
        raise click.exceptions.Exit(EXPECT_MISSED)


def one_of(options: Options, *names: str) -> str | None:
    given = [name for name in names if options.get(name)]
    if len(given) > 1:
        raise UsageError(f"--{given[0]} and --{given[1]} do not go together.", "Keep one of them.")
    return given[0] if given else None


def _view(options: Options, default_unit: Unit) -> View:
    units = {"bits": BITS, "nats": NATS, "base": NATS if options.get("base") == "e" else Unit(options.get("base"))}
    if options["json"] and options["format"] == "json":
        options["format"] = None
    kind = one_of(options, "quiet", "json", "format")
    return View(
        units.get(one_of(options, *units) or "", default_unit),
        options["format"] or kind or "table",
        4 if options["digits"] is None else options["digits"],
        options["all"],
        bool(options["plot"]),
        bool(options.get("gradient")),
        None if options.get("expect") is None else _expected(options["expect"]),
    )


def _expected(text: str) -> Expected:
    if is_vector(text) and [len(row) for row in split_rows(text)] == [1]:
        text = split_rows(text)[0][0].word  # tensor(0.6109)
    if (value := exact_number(text)) is None:
        raise UsageError(
            f"--expect takes a number, and {text!r} is not one.", "Give it as it was printed, such as 0.6931."
        )
    plain = to_ascii(text).strip()
    exponent = Decimal(plain).as_tuple().exponent if re.fullmatch(r"[\d.eE+-]+", plain) else -math.inf
    return Expected(plain, to_float(value), 10.0 ** min(float(exponent), 0))


def _choices(options: Options, view: View) -> Choices:
    conventions = Conventions(
        one_of(options, "logits", "logprobs") or "probabilities",  # type: ignore[arg-type]
        bool(options.get("normalize")),
        bool(options.get("binary")),
        options.get("clip"),
        options.get("smooth") or Fraction(0),
        bool(options.get("sum")),
    )
    classes = None if options.get("classes") is None else split_labels(options["classes"])
    if classes and len(set(classes)) < len(classes):
        raise UsageError("--classes has a name twice.", "Give each class its own name.")
    named = (
        "true_col",
        "pred_col",
        "col",
        "id_col",
        "weight_col",
        "by",
        "columns",
        "positive",
        "class_weights",
        "ignore_label",
        "skip_missing",
    )
    return Choices(
        conventions,
        FileOptions(options["delimiter"], options["header"], options["encoding"]),
        classes=classes,
        row_names=view.format != "quiet" or view.plot,
        **{name: options[name] for name in named if name in options},
    )


def _check_picture(picture: Path, options: Options) -> None:
    if find_spec("matplotlib") is None:
        raise UsageError(
            '--plot needs matplotlib: run pip install ".[plot]" in xent\'s source folder, or pip install matplotlib.'
        )
    sources = [*options.get("arguments", ()), *options.get("pred", ()), options.get("true")]
    if picture.exists() and any(source and os.path.exists(source) and picture.samefile(source) for source in sources):
        raise UsageError(f"--plot would overwrite the input, {picture}.", "Give the picture another name.")


def _draw(report: Report, path: Path) -> None:
    from xentcli.render import plot

    report.notes += plot.save(report.picture, path)


def _write(report: Report, view: View) -> None:
    alphabet = Alphabet(sys.stdout.encoding)
    pieces: Iterable[str]
    if view.format in ("quiet", "csv"):
        from xentcli.render import delimited

        assert view.format == "quiet" or report.records is not None
        pieces = (
            delimited.csv_pieces(report.records)
            if report.records and view.format == "csv"
            else delimited.number_pieces(report.values)
        )
    elif view.format == "json":
        from xentcli.render.json import JsonWriter

        pieces = JsonWriter(ascii_only=not alphabet.is_full).pieces(report)
    else:
        pieces = (line + "\n" for line in _lines(report, view, alphabet))
    try:
        for piece in pieces:
            sys.stdout.write(alphabet.fit(piece))
        sys.stdout.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise XentError(f"The output cannot be written: {error.strerror}.") from None


def _lines(report: Report, view: View, alphabet: Alphabet) -> Iterable[str]:
    if view.format == "table":
        from xentcli.render.terminal import Terminal

        colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        return Terminal(shutil.get_terminal_size().columns, alphabet, colour=colour).lines(report)
    from xentcli.render import latex, markdown

    return (latex if view.format == "latex" else markdown).lines(report)  # type: ignore[no-any-return]


def require_input(given: Sequence[object]) -> None:
    """With nothing to read and a person at the keyboard, show the usage and do not wait."""
    if not any(given) and (sys.stdin is None or sys.stdin.isatty()):
        context = click.get_current_context()
        examples = [line.strip() for line in (context.command.epilog or "").splitlines() if "xent " in line]
        raise click.UsageError(
            "Give the numbers or a file, or pipe a table in. For example:\n  " + "\n  ".join(examples[:3]), context
        )
