from typing import Any

import click

from xentcli.cli import options
from xentcli.cli.argv import Command

EXAMPLES = """\b
Examples:
  xent softmax 2 1 0.1
  xent softmax cat=2 dog=1 bird=-inf --temperature 0.5
  xent softmax logits.npy --format csv
"""
_TEMPERATURE = options.Number(lambda value: 1e-301 < value < 1e301, "a number above 0 (from 1e-300 to 1e300)")


@click.command(cls=Command, epilog=EXAMPLES, short_help="Raw scores turned into probabilities.")
@click.argument("arguments", nargs=-1, metavar="[Z... | TABLE]")
@click.option("--temperature", metavar="T", type=_TEMPERATURE, default="1", help="Divide the scores by T first.")
@options.together(options.one_side, options.units, options.output)
def softmax(**given: Any) -> None:
    """Softmax, step by step: shift, exponentiate, divide."""
    from xentcli.cli import answers

    answers.softmax(given)
