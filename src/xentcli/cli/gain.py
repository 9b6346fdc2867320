from typing import Any

import click

from xentcli.cli import options
from xentcli.cli.argv import Command

EXAMPLES = """\b
Examples:
  xent gain weather.csv
  xent gain weather.csv --target play --tree
  xent gain counts.csv --weight-col n --nats
"""


@click.command(cls=Command, epilog=EXAMPLES, short_help="Information gain of each feature, and the ID3 tree.")
@click.argument("arguments", nargs=-1, metavar="[TABLE]")
@options.column("--target", "The column to predict, in place of the last.")
@click.option("--numeric", metavar="COLS", help="Split these at their best threshold.")
@click.option("--categorical", metavar="COLS", help="Take each value of these as a category.")
@options.flag("--tree", "Grow and draw the whole ID3 tree.")
@click.option("--max-depth", type=click.IntRange(0), metavar="N", help="Stop the tree at this depth.")
@options.together(options.weight_col, options.files, options.units, options.output)
def gain(**given: Any) -> None:
    """H(D), then H(D|A), the gain and the gain ratio of each feature. In bits, as textbooks give it."""
    from xentcli.cli import answers

    answers.gain(given)
