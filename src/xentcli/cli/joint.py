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
  xent joint 1/3,1/3 0,1/3 --bits             a row for each value of X
  xent joint survey.csv --col smoker,cough    count raw observations
  xent joint .9,.1 .1,.9 --input .5,.5        a noisy channel
  xent joint .9,.1 .3,.7 --input stationary   a Markov chain
"""


@click.command(cls=Command, epilog=EXAMPLES, short_help="Mutual information, and joint and conditional entropy.")
@shared.arguments("[ROW... | TABLE]")
@click.option("--col", metavar="X,Y", help="Two columns of observations; with --counts, the matrix's columns.")
@shared.counts
@click.option("--input", metavar="P", help="The rows are P(Y|X), and this is P(X), or the word stationary.")
@shared.together(shared.normalize, shared.categorical, shared.weight_col, shared.files)
@shared.together(shared.units, shared.output, shared.expect)
def joint(**given: Any) -> None:
    """H(X), H(Y), H(X,Y), both conditionals and I(X;Y), from a table whose rows are X and whose columns are Y."""
    from xentcli.cli.run import run

    run(given, _report)


def _report(options: "Options", view: "View") -> "Report":
    from xentcli.cli.run import require_input
    from xentcli.infer.cross_table import read_joint
    from xentcli.reports import joint

    require_input(options.arguments)
    return joint.of_table(read_joint(options), view)
