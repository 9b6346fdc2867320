from typing import Any

import click

from xentcli.cli import options
from xentcli.cli.argv import Command

EXAMPLES = """\b
Examples:
  xent entropy 0.5 0.5                 a fair coin
  xent entropy rice=3 noodles=3        counts, with names
  xent entropy 6 3,3 2,2,2             three distributions, and H(D|A)
  xent entropy 'normal(0,2)'           differential entropy
  xent entropy --text mississippi      count the characters
  xent entropy pets.csv --observed --col label
"""


@click.command(cls=Command, epilog=EXAMPLES, short_help="How uncertain a distribution is.")
@click.argument("arguments", nargs=-1, metavar="[DIST... | TABLE]")
@options.scale
@options.flag("--observed", "Count the values of --col; without it, whole lines.")
@click.option("--text", metavar="STRING", help="Count the characters of STRING.")
@options.flag("--bytes", "Count the bytes of a file.")
@options.together(options.one_side, options.units, options.output, options.expect)
def entropy(**given: Any) -> None:
    """The entropy H of each distribution, with its maximum and its perplexity."""
    from xentcli.cli import answers

    answers.entropy(given)
