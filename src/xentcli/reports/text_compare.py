"""Several language models scored on the same sequences."""

from collections.abc import Sequence

import numpy as np

from xentcli.core.arrays import Array
from xentcli.core.tally import Sums
from xentcli.document import Cells, Column, Equation, Grid, Paragraph, Records, Report
from xentcli.errors import XentError
from xentcli.reports.formulas import CROSS_ENTROPY
from xentcli.reports.perplexity import ScoredText
from xentcli.reports.ranking import Ranking
from xentcli.reports.results import set_results
from xentcli.reports.terms import leading, scaled
from xentcli.reports.view import View, perplexity
from xentcli.stats import uncertainty
from xentcli.stats.one_pass import Totals
from xentcli.text.names import counted, quoted

_OTHER_TOKENS = (
    "A loss for each token compares only on the same tokens. xent perplexity gives each model's bits per byte."
)


def of_texts(names: list[str], texts: Sequence[ScoredText], view: View, *, by_name: bool) -> Report:
    """`by_name` is whether the sequences pair on their names, and not by position."""
    report = Report(CROSS_ENTROPY.name, view.unit.name, [CROSS_ENTROPY.formula(view)])
    report.roles = [(name, text.roles[0][1]) for name, text in zip(names, texts)]
    report.notes = [f"{name}: {note}" for name, text in zip(names, texts) for note in text.notes]
    counts, losses = _paired(names, texts, by_name=by_name)
    report.roles.append(("Sequences", f"{len(counts):,}, paired by {'id' if by_name else 'position'}"))
    sums = Sums(list(map(str, range(len(counts)))), np.column_stack((counts, losses, np.ones_like(losses))))
    known, means = (
        uncertainty.Uncertainty(Totals({uncertainty.clusters: sums}), len(names)),
        [text.tally.mean for text in texts],
    )
    ranking = Ranking(view, names, means, known, "sequences", "token")
    if view.fail_if_worse:
        ranking.gate(report, (np.isinf(losses) & np.isfinite(losses[:, :1])).sum(axis=0))
    intervals = [known.of_model(model).intervals()[0] for model in range(len(names))]
    extras = [
        {"interval": view.ends(ends), "perplexity": perplexity(mean.value)} | ranking.fields(model)
        for model, (ends, mean) in enumerate(zip(intervals, means))
    ]
    verdict, tokens = " ".join(ranking.verdict()), round(means[0].divisor)
    report.fields = {"tokens": tokens, "best": names[ranking.best], "verdict": verdict}
    set_results(report, names, view.unit.of(ranking.means), extras, always_list=True)
    figures: list[Cells] = [view.unit.of(each) for each in (ranking.means, ranking.gaps, ranking.paired)]
    header = ["name", CROSS_ENTROPY.name, "difference", "difference_low", "difference_high", "perplexity"]
    report.records = Records(header, [[names, *figures, np.exp(ranking.means)]])
    shown, rest = leading(view, -ranking.means, ranked=True)
    rows = [
        [names[i], view.info(means[i].value), view.interval(intervals[i]), view.number(perplexity(means[i].value))]
        for i in shown
    ]
    columns = [
        Column("model", is_text=True),
        Column("mean loss", bars=scaled(ranking.means[shown])),
        Column("95% interval"),
        Column("perplexity"),
    ]
    best, title = means[ranking.best], f"Best first, in {view.unit.name}, on the same {counted(tokens, 'token')}"
    report.parts += [
        Grid(columns, rows, [[rest, "", "", ""]] * bool(rest), title, marked=[0]),
        Equation(
            [names[ranking.best], f"{view.info(best.sum)} / {counted(tokens, 'token')}", *view.amounts(best.value)],
            is_answer=True,
        ),
        *ranking.gap_grids(shown.tolist()),
        Paragraph(verdict),
    ]
    report.picture = ranking.picture() if view.plot else []
    return report


def _paired(names: list[str], texts: Sequence[ScoredText], *, by_name: bool) -> tuple[Array, Array]:
    """Each sequence's tokens, and its loss under each model."""
    (keys, first), losses = texts[0].tally.by_sequence(), []
    for name, text in zip(names, texts):
        own, sums = text.tally.by_sequence()
        if by_name and own != keys:
            place = {key: row for row, key in enumerate(own)}
            if len(place) < len(own) or len(set(keys)) < len(keys):
                raise XentError(f"{names[0]} or {name} has a repeated id.", "Give each sequence its own.")
            if lacking := place.keys() ^ set(keys):
                raise XentError(
                    f"Only one of {names[0]} and {name} has the sequence {quoted(min(lacking))}.",
                    "Give both the same sequences.",
                )
            sums = sums[[place[key] for key in keys]]
        if len(sums) != len(first):
            raise XentError(
                f"{names[0]} has {counted(len(first), 'sequence')}, but {name} has {len(sums):,}.",
                "Give both the same sequences.",
            )
        for column, noun in ((0, "token"), (2, "byte")):
            if (differs := abs(sums[:, column] - first[:, column]) > 0).any():
                row = int(differs.argmax())
                problem = (
                    f"Sequence {quoted(keys[row])} has {counted(first[row, column], noun)} in {names[0]}, but "
                    f"{sums[row, column]:,.0f} in {name}."
                )
                raise XentError(problem, _OTHER_TOKENS)
        if (differs := (sums[:, 3] != first[:, 3]) & (sums[:, 3] * first[:, 3] > 0)).any():
            raise XentError(
                f"Sequence {quoted(keys[int(differs.argmax())])} has other tokens in {name} than in {names[0]}.",
                _OTHER_TOKENS,
            )
        losses.append(sums[:, 1])
    return first[:, 0], np.column_stack(losses)
