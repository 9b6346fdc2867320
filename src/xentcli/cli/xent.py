from typing import Any

import click

from xentcli.cli import options
from xentcli.cli.argv import Command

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
@options.together(options.two_sides, options.expect)
def xent(**given: Any) -> None:
    """Cross-entropy (log loss), split into entropy + KL. On a table, its mean over the rows."""
    from xentcli.cli import answers

    answers.xent(given)
