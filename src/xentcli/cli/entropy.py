from typing import TYPE_CHECKING, Any

import click

from xentcli.cli import options as shared
from xentcli.cli.argv import Command
from xentcli.errors import UsageError

if TYPE_CHECKING:
    from xentcli.document import Report
    from xentcli.read.options import Options
    from xentcli.reports.view import View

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
@shared.arguments("[DIST... | TABLE]")
@shared.scale
@shared.flag("--observed", "Count the values of --col; without it, whole lines.")
@click.option("--text", metavar="STRING", help="Count the characters of STRING.")
@shared.flag("--bytes", "Count the bytes of a file.")
@shared.flag("--code", "Add a Huffman code, and its mean length.")
@shared.together(shared.one_side, shared.units, shared.output, shared.expect)
def entropy(**given: Any) -> None:
    """The entropy H of each distribution, with its maximum and its perplexity."""
    from xentcli.cli.run import run

    run(given, _report)


def _report(options: "Options", view: "View") -> "Report":
    from xentcli.cli.run import require_input
    from xentcli.reports import entropy

    require_input([*options.arguments, options.text is not None])
    if options.observed or options.bytes or options.text is not None:
        from xentcli.infer.observations import read_observations

        return entropy.of_observations(read_observations(options), view)
    from xentcli.infer.one_sided import read_one_side
    from xentcli.read.vectors import VectorList

    if isinstance(found := read_one_side(options, "distributions"), VectorList):
        return entropy.of_vectors(found, view)
    from xentcli.reports import continuous, entropy_rows

    if view.code and isinstance(found, list):
        raise UsageError("--code needs a list of outcomes, and a continuous family has none.")
    return continuous.entropy(found, view) if isinstance(found, list) else entropy_rows.of_rows(found, view)
