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
  xent softmax 2 1 0.1
  xent softmax cat=2 dog=1 bird=-inf --temperature 0.5
  xent softmax logits.npy --format csv
"""


@click.command(cls=Command, epilog=EXAMPLES, short_help="Raw scores turned into probabilities.")
@shared.arguments("[Z... | TABLE]")
@shared.temperature
@shared.together(shared.one_side, shared.units, shared.output)
def softmax(**given: Any) -> None:
    """Softmax, step by step: shift, exponentiate, divide."""
    from xentcli.cli.run import run

    run(given | {"logits": True}, _report)


def _report(options: "Options", view: "View") -> "Report":
    from xentcli.cli.run import require_input
    from xentcli.infer.one_sided import read_one_side
    from xentcli.read.dataset import Dataset
    from xentcli.reports import softmax

    require_input(options.arguments)
    found = read_one_side(options, "scores")
    assert not isinstance(found, list)
    return softmax.of_rows(found, view) if isinstance(found, Dataset) else softmax.of_vectors(found, view)
