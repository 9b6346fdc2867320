from typing import TYPE_CHECKING, Any

import click

from xentcli.cli import options as shared
from xentcli.cli.argv import Command

if TYPE_CHECKING:
    from xentcli.document import Report
    from xentcli.read.options import Options
    from xentcli.reports.view import View

EXAMPLES = """\b
Examples:
  xent calibrate predictions.csv
  xent calibrate games.csv --true-col won --pred-col elo --plot bins.png
  xent calibrate predictions.csv --format csv > mended.csv
"""


@click.command(cls=Command, epilog=EXAMPLES, short_help="Are the probabilities honest, and what would mend them?")
@shared.together(shared.two_sides, shared.cluster, shared.units, shared.output)
def calibrate(**given: Any) -> None:
    """Stated probabilities against what happened, and the temperature that minimises the loss."""
    from xentcli.cli.run import run

    run(given, _report)


def _report(options: "Options", view: "View") -> "Report":
    from xentcli.cli.refusals import for_other_data
    from xentcli.cli.run import require_two_sides
    from xentcli.errors import XentError
    from xentcli.infer.two_sided import read_two_sides
    from xentcli.read.dataset import Dataset
    from xentcli.reports import calibration

    require_two_sides(options)
    if not isinstance(found := read_two_sides(options), Dataset):
        raise XentError("A continuous family has no rows to calibrate on.", "Give labels and predictions.")
    return calibration.of_table(found, view, for_other_data(click.get_current_context(), "xent"))
