from typing import Any

import click

from xentcli.cli import options
from xentcli.cli.argv import Command

EXAMPLES = """\b
Examples:
  xent compare --true 0,1,0 --pred 0.1,0.8,0.1 --pred 0.2,0.5,0.3
  xent compare --true 0 --pred 0.82 --pred 0.98 --gradient
  xent compare forest.csv tree.csv
  xent compare games.csv --true-col won --pred-col elo --pred-col market
"""


@click.command(cls=Command, epilog=EXAMPLES, short_help="Predictions side by side, with a verdict.")
@options.two_sides
@options.flag("--gradient", "Set the slopes of cross-entropy and squared error side by side.")
def compare(**given: Any) -> None:
    """Rank predictions by cross-entropy. Each file, --pred or --pred-col is one model."""
    from xentcli.cli import answers

    answers.compare(given)
