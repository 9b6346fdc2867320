from typing import TYPE_CHECKING, Any

import click

from xentcli.cli import options as shared
from xentcli.cli.argv import Command
from xentcli.errors import UsageError

if TYPE_CHECKING:
    from xentcli.document import Report
    from xentcli.infer.inputs import Inputs
    from xentcli.read.options import Options
    from xentcli.reports.view import View

EXAMPLES = """\b
Examples:
  xent compare --true 0,1,0 --pred 0.1,0.8,0.1 --pred 0.2,0.5,0.3
  xent compare --true 0 --pred 0.82 --pred 0.98 --gradient
  xent compare forest.csv tree.csv
  xent compare games.csv --true-col won --pred-col elo --pred-col market
"""


@click.command(cls=Command, epilog=EXAMPLES, short_help="Predictions side by side, with a verdict.")
@shared.together(shared.scoring, shared.pad)
@shared.flag("--gradient", "Set the slopes of cross-entropy and squared error side by side.")
@shared.flag("--fail-if-worse", "Exit 3 if a later model is worse than the first, by more than chance.")
def compare(**given: Any) -> None:
    """Rank predictions by cross-entropy. Each file, --pred or --pred-col is one model."""
    from xentcli.cli.run import run

    run(given, _report)


def _report(options: "Options", view: "View") -> "Report":
    from xentcli.cli.run import has_stdin, require_two_sides
    from xentcli.infer.inputs import Inputs
    from xentcli.infer.tokens import holds_tokens
    from xentcli.infer.two_sided import read_two_sides
    from xentcli.read.dataset import Dataset
    from xentcli.reports import continuous, table_compare, worked_compare

    require_two_sides(options)
    inputs, paths = Inputs(), [*options.arguments, *options.pred]
    if len(paths) > 1 and holds_tokens(inputs, options):
        return _of_texts(inputs, paths, options, view)
    options.refuse_idle("the input has whole distributions", "pad")
    found = read_two_sides(options, several=True, has_stdin=has_stdin(), inputs=inputs)
    is_alone = (
        len(found.models) == 1 and not found.one_truth if isinstance(found, Dataset) else len(found.predictions) == 1
    )
    if view.fail_if_worse and (is_alone or (isinstance(found, Dataset) and found.worked and len(found.models) == 1)):
        raise UsageError("--fail-if-worse needs a second model, to set against the first.")
    if not isinstance(found, Dataset):
        return continuous.compare(found.truth, found.predictions, view)
    if found.worked:
        return worked_compare.of_one_truth(found, view)
    if found.one_truth and len(found.models) == 1 and not found.weighted:
        return worked_compare.of_many_rows(found, view)
    return table_compare.of_table(found, view)


def _of_texts(inputs: "Inputs", paths: list[str], options: "Options", view: "View") -> "Report":
    from xentcli.cli.scored_text import of_tokens
    from xentcli.infer.tokens import plan_tokens
    from xentcli.infer.two_sided import model_names
    from xentcli.reports import text_compare

    if view.gradient:
        raise UsageError("--gradient needs whole distributions, and these are only each token's own probability.")
    texts, are_named = [], []
    for path in paths:
        plan = plan_tokens(inputs, [path], options)
        texts.append(of_tokens(plan, in_detail=True, again=paths.count(path) > 1, to_compare=True))
        # An API gives each of its responses a fresh id, which names nothing in another file.
        is_fresh = plan.logs.preview.table.holds_responses and set(texts[0].tally.by_sequence()[0]).isdisjoint(
            texts[-1].tally.by_sequence()[0]
        )
        are_named.append(bool(plan.ids) and not is_fresh)
    return text_compare.of_texts(model_names(paths), texts, view, by_name=all(are_named))
