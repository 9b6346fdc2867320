"""From a command's options to its output: the steps that every command shares."""

import math
import os
import re
import stat
import sys
from collections.abc import Callable, Sequence
from dataclasses import fields
from decimal import Decimal
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click
import numpy as np

from xentcli.cli.output import Output, say
from xentcli.cli.progress import showing_progress
from xentcli.core.conventions import BITS, NATS, Unit
from xentcli.core.exact import to_float
from xentcli.document import Report
from xentcli.errors import UsageError
from xentcli.read.options import Options
from xentcli.reports.view import View
from xentcli.stats.explanations import Expected
from xentcli.text.lists import is_vector, split_rows
from xentcli.text.numbers import exact_number, to_ascii
from xentcli.text.vectors import is_path

Given = dict[str, Any]
CHECK_FAILED = 3
_LARGE_ARRAY_BYTES = 16 << 20


def run(given: Given, build: Callable[[Options, View], Report], default_unit: Unit = NATS) -> None:
    # Once it has freed one large array, glibc reuses the memory of blocks and does not map each afresh.
    np.empty(_LARGE_ARRAY_BYTES, np.uint8)
    view, picture = _view(given, default_unit), given["plot"]
    settings = {each.name: given[each.name] for each in fields(Options) if each.name in given}
    options = Options(**settings, row_names=view.format != "quiet" or view.plot)
    if picture:
        _check_picture(picture, options)
    # With a check to finish, a reader that has gone away must not end the run.
    output = Output(view.format, must_finish=view.has_check or view.plot)
    view.stream = output.stream if view.format in ("quiet", "csv") else None
    with np.errstate(all="ignore"):
        with showing_progress(not (view.stream and sys.stdout and sys.stdout.isatty())):
            report = build(options, view)
        if picture:  # first, so that a failure prints nothing
            os.environ.pop("MPLBACKEND", None)  # a notebook's may not be installed here, and no window is opened
            from xentcli.render import plot

            report.notes += plot.save(report.picture, picture)
        output.write_report(report)
    if view.stream and not output.is_closed:
        say([*[f"Unit: {report.unit}."] * (view.format == "csv"), *report.statements, *report.check])
    if failures := report.failures + _above_the_limit(report, view):
        say([f"Failed: {failures[0]}" + f" So did {len(failures) - 1} more." * (len(failures) > 1)])
    if report.missed or failures:
        raise click.exceptions.Exit(CHECK_FAILED)


def _above_the_limit(report: Report, view: View) -> list[str]:
    if (limit := view.fail_above) is None:
        return []
    peak = max(float(values.max()) for values in report.values) if report.peak is None else report.peak
    shown = next(text for digits in range(6, 18) if float(text := f"{peak:.{digits}g}") > limit or digits == 17)
    return [f"the {report.measure.replace('_', ' ')} reaches {shown}, above the limit of {limit:.15g}."] * (
        peak > limit
    )


def _one_of(given: Given, *names: str) -> str | None:
    present = [name for name in names if given.get(name)]
    if len(present) > 1:
        raise UsageError(f"--{present[0]} and --{present[1]} do not go together.", "Keep one of them.")
    return present[0] if present else None


def _view(given: Given, default_unit: Unit) -> View:
    units = {"bits": BITS, "nats": NATS, "base": NATS if given.get("base") == "e" else Unit(given.get("base"))}
    kind = _one_of(given, "quiet", "json", *["format"] * (given["format"] != "json" or not given["json"]))
    texts = [*given.get("arguments", ()), *given.get("pred", ()), given.get("true") or "", given.get("input") or ""]
    typed = " ".join(text for text in texts if not os.path.exists(text))
    return View(
        unit=units.get(_one_of(given, *units) or "", default_unit),
        format=given["format"] or kind or "table",
        digits=4 if given["digits"] is None else given["digits"],
        every_row=given["all"],
        plot=bool(given["plot"]),
        as_ratios=bool(re.search(r"\d[/^]", typed)) and "." not in typed,
        code=bool(given.get("code")),
        gradient=bool(given.get("gradient")),
        fail_above=None if given["fail_above"] is None else to_float(given["fail_above"]),
        fail_if_worse=bool(given.get("fail_if_worse")),
        expected=None if given.get("expect") is None else _expected(given["expect"]),
    )


def _expected(text: str) -> Expected:
    if is_vector(text) and [len(row) for row in split_rows(text)] == [1]:
        text = split_rows(text)[0][0].word  # tensor(0.6109)
    if (value := exact_number(text)) is None:
        raise UsageError(f"--expect takes a number, and {text!r} is not one.", "Give it as printed, such as 0.6931.")
    plain = to_ascii(text).strip()
    exponent = Decimal(plain).as_tuple().exponent if re.fullmatch(r"[\d.eE+-]+", plain) else -math.inf
    return Expected(plain, to_float(value), 10.0 ** min(float(exponent), 0))


def _check_picture(picture: Path, options: Options) -> None:
    if find_spec("matplotlib") is None:
        advice = 'run pip install ".[plot]" in xent\'s source folder, or pip install matplotlib.'
        raise UsageError(f"--plot needs matplotlib: {advice}")
    paths = [path for path in (*options.arguments, *options.pred, options.true, options.label, options.mask) if path]
    inputs = [os.stat(path) for path in paths if os.path.exists(path)]
    inputs += [os.fstat(sys.stdin.fileno())] if sys.stdin else []
    if picture.exists() and any(
        stat.S_ISREG(each.st_mode) and os.path.samestat(picture.stat(), each) for each in inputs
    ):
        raise UsageError(f"--plot would overwrite the input, {picture}.", "Give the picture another name.")


def has_stdin() -> bool:
    return sys.stdin is not None and not sys.stdin.isatty()


def require_input(given: Sequence[object]) -> None:
    """With nothing to read and a person at the keyboard, show the usage and do not wait."""
    if not any(given) and not has_stdin():
        context = click.get_current_context()
        examples = [line.strip() for line in (context.command.epilog or "").splitlines() if "xent " in line]
        message = "Give the numbers or a file, or pipe a table in. For example:\n  " + "\n  ".join(examples[:3])
        raise click.UsageError(message, context)


def require_two_sides(options: Options) -> None:
    sides = (options.true is not None or options.label is not None) + bool(options.pred) + len(options.arguments)
    require_input([sides > 1, len(options.pred) > 1, *map(is_path, options.arguments)])
