"""The options that commands share. Each means the same wherever it appears."""

import codecs
from collections.abc import Callable
from fractions import Fraction
from pathlib import Path
from typing import Any, TypeVar

import click

from xentcli.errors import XentError
from xentcli.text.numbers import exact_number

Function = TypeVar("Function", bound=Callable[..., Any])

_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "pipe": "|"}


class Number(click.ParamType):  # type: ignore[type-arg]
    """An exact number within a range."""

    name = "number"

    def __init__(self, allowed: Callable[[Fraction], bool], rule: str) -> None:
        self.allowed, self.rule = allowed, rule

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Fraction:
        try:
            number = exact_number(str(value))
        except XentError:
            number = None
        if not isinstance(number, Fraction) or not self.allowed(number):
            self.fail(f"{value!r} is not {self.rule}.", param, ctx)
        return number


def _base(ctx: click.Context, param: click.Parameter, value: str | None) -> Fraction | str | None:
    if value is None or value.strip().lower() == "e":
        return value and "e"
    return Number(
        lambda base: 1 + Fraction(1, 10**15) < base < 1e300, "e or a number above 1 (and below 1e300)"
    ).convert(value, param, ctx)


def _delimiter(ctx: click.Context, param: click.Parameter, value: str | None) -> str | None:
    value = _DELIMITER_NAMES.get(value or "", value)
    if value is not None and (len(value) != 1 or value in '"\r\n'):
        raise click.BadParameter("give one character, or tab or space.")
    return value


def _encoding(ctx: click.Context, param: click.Parameter, value: str | None) -> str | None:
    try:
        return value and "".encode(value).decode(value) + codecs.lookup(value).name
    except (LookupError, ValueError):
        raise click.BadParameter(f"{value!r} is not a text encoding. Try gbk, cp1252 or utf-16.") from None


def _picture(ctx: click.Context, param: click.Parameter, value: str | None) -> Path | None:
    if value is None:
        return None
    path = Path(value)
    if path.suffix.lower() not in (".png", ".svg", ".pdf") or path.is_dir():
        raise click.BadParameter("give a file name that ends in .png, .svg or .pdf.")
    if not path.parent.is_dir():
        raise click.BadParameter(f"there is no folder {str(path.parent)!r}.")
    return path


def together(*decorators: Callable[[Any], Any]) -> Callable[[Function], Function]:
    def apply(function: Function) -> Function:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def _files(ctx: click.Context, param: click.Parameter, incomplete: str) -> list[Any]:
    from click.shell_completion import CompletionItem

    return [CompletionItem(incomplete, type="file")]


def arguments(metavar: str) -> Callable[[Any], Any]:
    return click.argument("arguments", nargs=-1, metavar=metavar, shell_complete=_files)


def flag(name: str, text: str) -> Callable[[Any], Any]:
    return click.option(name, is_flag=True, help=text)


def column(name: str, text: str) -> Callable[[Any], Any]:
    return click.option(name, metavar="COL", help=text)


units = together(
    flag("--bits", "Answer in bits."),
    flag("--nats", "Answer in nats."),
    click.option("--base", metavar="B", callback=_base, help="The base of the logarithm: e or a number above 1."),
)
output = together(
    click.option("-q", "--quiet", is_flag=True, help="Print only the numbers, at full precision."),
    click.option(
        "--format",
        type=click.Choice(["table", "json", "csv", "markdown", "latex"]),
        metavar="KIND",
        help="table, json, csv, markdown or latex.",
    ),
    flag("--json", "Short for --format json."),
    click.option("--digits", type=click.IntRange(0, 17), metavar="N", help="Decimals to show, in place of 4."),
    flag("--all", "Show every row."),
    click.option(
        "--plot",
        shell_complete=_files,
        metavar="FILE",
        callback=_picture,
        help="Also draw a picture, as .png, .svg or .pdf.",
    ),
    click.option(
        "--fail-above",
        metavar="X",
        type=Number(lambda _: True, "a number"),
        help="Exit 3 if a value that -q prints is above X.",
    ),
)
expect = click.option("--expect", metavar="VALUE", help="Check a value from elsewhere, and explain it if it differs.")
normalize = flag("--normalize", "Rescale counts or weights to add up to 1.")
counts = flag("--counts", "The table is a matrix of counts.")
col = click.option("--col", metavar="COLS", help="The columns to read: a name, a comma list or a glob.")
numeric = click.option("--numeric", metavar="COLS", help="Take these as measurements, to be cut into ranges.")
categorical = click.option("--categorical", metavar="COLS", help="Take each value of these as a category.")
logits = flag("--logits", "The numbers are raw scores: apply softmax, or sigmoid when binary.")
logprobs = flag("--logprobs", "The numbers are natural logs of probabilities.")
true = click.option("--true", shell_complete=_files, metavar="P", help="The truth: numbers or a file.")
pred = click.option(
    "--pred", shell_complete=_files, metavar="Q", multiple=True, help="A prediction: numbers or a file."
)
true_col = click.option("--true-col", metavar="COLS", help="The truth's columns: a name, a comma list or a glob.")
pred_col = click.option("--pred-col", metavar="COLS", multiple=True, help="A prediction's columns.")
id_col = column("--id-col", "The columns that pair the rows of two files: id, date,store, image=file or none.")
ignore_label = click.option("--ignore-label", metavar="L", help="Leave out rows with this label, such as -100.")
mask = click.option(
    "--mask",
    shell_complete=_files,
    metavar="M",
    help="Leave out the rows where this column, array or file is 0; or none.",
)
shift = click.option("--shift/--no-shift", default=None, help="Whether each position predicts the next one's label.")
pad = click.option("--pad", metavar="VALUE", help="The value that pads short sequences, such as 0; or none.")
scale = together(
    logits,
    logprobs,
    flag("--odds", "The numbers are decimal odds: take 1/x, and rescale."),
    normalize,
    flag("--binary", "Each entry is its own yes/no question."),
)
classes = click.option("--classes", metavar="A,B,C", help="Name the positions.")
files = together(
    flag("--skip-missing", "Leave out rows with a missing number."),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook, where several hold data."),
    click.option("--delimiter", metavar="CHAR", callback=_delimiter, help="The delimiter, if it is found wrongly."),
    click.option("--header/--no-header", default=None, help="Whether the first line names the columns."),
    click.option(
        "--encoding", metavar="NAME", callback=_encoding, help="For text that is not UTF-8: gbk, cp1252, utf-16."
    ),
)
weight_col = column("--weight-col", "A weight for each row, or none.")
by = click.option("--by", metavar="COLS", help="Add a line for each value of these columns.")
rows = together(flag("--columns", "Each column is one distribution, running downwards."), weight_col, files)
one_side = together(classes, col, rows, by)
two_sides = together(
    arguments("[TABLE | P Q]"),
    true,
    click.option("--label", metavar="L", help="The true class, by name or by index from 0."),
    pred,
    scale,
    classes,
    true_col,
    pred_col,
    id_col,
    click.option("--positive", metavar="L", help="The label that one probability is for."),
    ignore_label,
    mask,
    shift,
    flag("--true-logits", "The truth is raw scores too."),
    click.option("--class-weights", metavar="W", help="A weight for each class: 1,3 or cat=1,dog=3."),
    click.option(
        "--clip",
        metavar="EPS",
        type=Number(lambda eps: 1e-301 < eps < 0.5, "from 1e-300 to below 0.5"),
        help="Hold predictions within [EPS, 1-EPS].",
    ),
    click.option(
        "--smooth",
        metavar="E",
        type=Number(lambda amount: 0 <= amount <= 1, "between 0 and 1"),
        help="Smooth the truth: (1-E)*y + E/K.",
    ),
    rows,
)
cluster = column("--cluster", "Rows that share a value here count as one unit in every interval.")
temperature = click.option(
    "--temperature",
    metavar="T",
    type=Number(lambda value: 1e-301 < value < 1e301, "a number above 0 (from 1e-300 to 1e300)"),
    help="Divide the scores, or the logs of the probabilities, by T first.",
)
scoring = together(
    two_sides, temperature, flag("--sum", "Add the rows up, and do not divide."), by, cluster, units, output
)
