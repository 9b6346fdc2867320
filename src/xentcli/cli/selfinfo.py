from typing import Any

import click

from xentcli.cli import options
from xentcli.cli.argv import Command

EXAMPLES = """\b
Examples:
  xent selfinfo 1/2 1/4 --bits         one coin toss against two
  xent selfinfo sun=0.9 snow=1%        named events
  xent selfinfo tokens.csv --logprobs  a language model's perplexity
"""


@click.command(cls=Command, epilog=EXAMPLES, short_help="How surprising an event is: -log p.")
@click.argument("arguments", nargs=-1, metavar="[P... | TABLE]")
@options.together(options.scale, options.one_side, options.units, options.output)
def selfinfo(**given: Any) -> None:
    """The self-information -log p of each event; for several, their total, mean and perplexity."""
    from xentcli.cli import answers

    answers.selfinfo(given)
