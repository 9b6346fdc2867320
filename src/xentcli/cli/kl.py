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
  xent kl 0.7,0.3 0.4,0.6
  xent kl --true cat=0.7,dog=0.3 --pred dog=0.6,cat=0.4 --bits
  xent kl 'normal(0,1)' 'normal(1,2)'
  xent kl --true teacher.csv --pred student.csv
"""


@click.command(cls=Command, epilog=EXAMPLES, short_help="How far a prediction is from the truth.")
@shared.together(shared.scoring, shared.expect)
def kl(**given: Any) -> None:
    """The divergence KL(P||Q), with KL(Q||P) and Jensen-Shannon. On a table, its mean over the rows."""
    from xentcli.cli.run import run

    run(given, _report)


def _report(options: "Options", view: "View") -> "Report":
    from xentcli.cli.run import require_two_sides
    from xentcli.infer.two_sided import read_two_sides
    from xentcli.reports.formulas import KL
    from xentcli.reports.one_model import one_model

    require_two_sides(options)
    return one_model(KL, read_two_sides(options, divergence=True), view)
