from functools import partial
from typing import TYPE_CHECKING, Any

import click

from xentcli.cli import options as shared
from xentcli.cli.argv import Command
from xentcli.errors import Fix, UsageError

if TYPE_CHECKING:
    from xentcli.document import Report
    from xentcli.read.options import Options
    from xentcli.reports.view import View

EXAMPLES = """\b
Examples:
  xent gain 6,2 3,3        each branch's counts of the classes
  xent gain weather.csv
  xent gain weather.csv --target play --tree
  xent gain counts.csv --weight-col n --nats
"""


@click.command(cls=Command, epilog=EXAMPLES, short_help="Information gain of each feature, and the ID3 tree.")
@shared.arguments("[TABLE | COUNTS...]")
@shared.column("--target", "The column to predict, in place of the last.")
@shared.together(shared.counts, shared.col, shared.normalize, shared.numeric, shared.categorical)
@shared.flag("--tree", "Grow and draw the whole ID3 tree.")
@click.option("--max-depth", type=click.IntRange(0), metavar="N", help="Stop the tree at this depth.")
@shared.together(shared.weight_col, shared.files, shared.units, shared.output)
def gain(**given: Any) -> None:
    """H(D), then H(D|A), the gain and the gain ratio of each feature. In bits, as textbooks give it."""
    from xentcli.cli.run import run
    from xentcli.core.conventions import BITS

    if given["max_depth"] is not None and not given["tree"]:
        raise UsageError("--max-depth limits the tree.", fixes=[Fix("grow the tree", {"tree": True})])
    run(given, partial(_report, with_tree=given["tree"], max_depth=given["max_depth"]), default_unit=BITS)


def _report(options: "Options", view: "View", *, with_tree: bool, max_depth: int | None) -> "Report":
    from xentcli.cli.run import require_input
    from xentcli.core.splits import Split
    from xentcli.core.tree import grow
    from xentcli.infer.features import plan_features
    from xentcli.parallel import ordered_map
    from xentcli.read.features import FeaturePlan, FeatureReader, table_of_counts
    from xentcli.reports import gain, tree

    require_input(options.arguments)
    growing = with_tree and (view.format != "quiet" or view.plot)
    plan = plan_features(options)
    table = FeatureReader(plan, keep_rows=growing).read() if isinstance(plan, FeaturePlan) else table_of_counts(plan)
    report = gain.of_table(table, list(ordered_map(Split, table.features)), view, brief=growing)
    if growing:
        tree.add_tree(report, table, grow(table.features, max_depth, keep_cases=view.every_row and view.is_prose), view)
    return report
