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
  xent xent --true 0,1,0 --pred 0.1,0.8,0.1
  xent xent --label 0 --logits --pred 3,1,1
  xent xent predictions.csv
  xent xent games.csv --true-col won --pred-col elo --by season
  xent xent --true solution.csv --pred submission.csv
  xent xent --true 0,1,0 --pred 0,0,1 --expect 16.1181
"""


@click.command(cls=Command, epilog=EXAMPLES, short_help="Cross-entropy, or log loss, of a prediction.")
@shared.together(shared.scoring, shared.expect)
def xent(**given: Any) -> None:
    """Cross-entropy (log loss), split into entropy + KL. On a table, its mean over the rows."""
    from xentcli.cli.run import run

    run(given, _report)


def _report(options: "Options", view: "View") -> "Report":
    from xentcli.cli.run import require_two_sides
    from xentcli.infer.two_sided import read_two_sides
    from xentcli.reports.formulas import CROSS_ENTROPY
    from xentcli.reports.one_model import one_model

    require_two_sides(options)
    return one_model(CROSS_ENTROPY, read_two_sides(options), view)
