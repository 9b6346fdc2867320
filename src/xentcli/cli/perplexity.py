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
  xent perplexity 1/2 1/8                each token's probability
  xent perplexity responses.jsonl        saved from OpenAI's API or vLLM
  xent perplexity output.safetensors     logits beside input_ids
  xent perplexity --true labels.npy --pred logits.npy --shift
"""


@click.command(cls=Command, epilog=EXAMPLES, short_help="How well a language model predicted its text.")
@shared.arguments("[P... | FILE...]")
@shared.together(shared.true, shared.pred, shared.true_col, shared.pred_col, shared.col, shared.logits, shared.logprobs)
@shared.together(shared.shift, shared.mask, shared.pad, shared.ignore_label, shared.id_col, shared.cluster)
@click.option(
    "--text-bytes", type=click.IntRange(1), metavar="N", help="The size of the scored text, for bits per byte."
)
@shared.together(shared.temperature, shared.files, shared.units, shared.output, shared.expect)
def perplexity(**given: Any) -> None:
    """exp of the mean loss over all tokens, with its interval, bits per byte, and the most surprising tokens."""
    from xentcli.cli.run import run

    run(given, _report)


def _report(options: "Options", view: "View") -> "Report":
    from xentcli.cli.run import require_input
    from xentcli.cli.scored_text import scored_text
    from xentcli.reports import perplexity

    require_input([*options.arguments, *options.pred])
    is_checked = view.expected is not None
    text = scored_text(options, in_detail=view.format != "quiet" or view.plot or is_checked, again=is_checked)
    return perplexity.of_text(text, view, options.text_bytes)
