from functools import partial
from typing import TYPE_CHECKING, Any

import click

from xentcli.cli import options as shared
from xentcli.cli.argv import Command
from xentcli.errors import Fix, UsageError

if TYPE_CHECKING:
    from xentcli.document import Report
    from xentcli.read.options import Options
    from xentcli.reports.view import View

EXAMPLES = """\b
Examples:
  xent drift train.csv today.csv
  xent drift train.parquet today.parquet --col age,plan --plot drift.png
  xent drift train.csv today.csv --fail-above 0.05
"""


@click.command(cls=Command, epilog=EXAMPLES, short_help="How far each column has moved between two samples.")
@shared.arguments("BEFORE AFTER")
@shared.col
@click.option("--bins", type=click.IntRange(2, 1000), metavar="N", help="Cut measurements into N, not 10.")
@shared.together(shared.numeric, shared.categorical, shared.files, shared.units, shared.output)
def drift(**given: Any) -> None:
    """The Jensen-Shannon divergence, KL and PSI of each column, and whether it moved by more than chance."""
    from xentcli.cli.run import run

    run(given, partial(_report, bins=given["bins"]))


def _report(options: "Options", view: "View", *, bins: int | None) -> "Report":
    from xentcli.cli.run import require_input
    from xentcli.infer.samples import plan_samples
    from xentcli.read.samples import read_samples
    from xentcli.reports import drift

    require_input([len(options.arguments) > 1])
    samples = read_samples(plan_samples(options, bins or 10))
    if bins and not any(shift.is_measured for shift in samples.shifts):
        fixes = [
            Fix("without that option", {"bins": None}),
            Fix("cut a column of numbers all the same", {"numeric": ...}),
        ]
        raise UsageError("--bins would do nothing here: no column is a measurement.", fixes=fixes)
    return drift.of_samples(samples, view)
