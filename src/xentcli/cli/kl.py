from typing import Any

import click

from xentcli.cli import options
from xentcli.cli.argv import Command

EXAMPLES = """\b
Examples:
  xent kl 0.7,0.3 0.4,0.6
  xent kl --true cat=0.7,dog=0.3 --pred dog=0.6,cat=0.4 --bits
  xent kl 'normal(0,1)' 'normal(1,2)'
  xent kl --true teacher.csv --pred student.csv
"""


@click.command(cls=Command, epilog=EXAMPLES, short_help="How far a prediction is from the truth.")
@options.together(options.two_sides, options.expect)
def kl(**given: Any) -> None:
    """The divergence KL(P||Q), with KL(Q||P) and Jensen-Shannon. On a table, its mean over the rows."""
    from xentcli.cli import answers

    answers.kl(given)
