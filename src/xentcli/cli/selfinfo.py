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
  xent selfinfo 1/2 1/4 --bits         one coin toss against two
  xent selfinfo sun=0.9 snow=1%        named events
  xent selfinfo tokens.csv --logprobs  a language model's perplexity
"""


@click.command(cls=Command, epilog=EXAMPLES, short_help="How surprising an event is: -log p.")
@shared.arguments("[P... | TABLE]")
@shared.together(shared.scale, shared.pad, shared.one_side, shared.units, shared.output)
def selfinfo(**given: Any) -> None:
    """The self-information -log p of each event; for several, their total, mean and perplexity."""
    from xentcli.cli.run import run

    run(given, _report)


def _report(options: "Options", view: "View") -> "Report":
    from xentcli.cli.run import require_input
    from xentcli.infer.one_sided import read_one_side
    from xentcli.read.dataset import Dataset
    from xentcli.reports import selfinfo

    require_input(options.arguments)
    if options.pad not in (None, "none"):
        from xentcli.infer.tokens import events_without_padding

        return selfinfo.of_vectors(events_without_padding(options), view)
    found = read_one_side(options, "events")
    assert not isinstance(found, list)
    return selfinfo.of_rows(found, view) if isinstance(found, Dataset) else selfinfo.of_vectors(found, view)
