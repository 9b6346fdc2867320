"""Every figure of `softmax`, and of the step from logits in other commands, against scipy."""

import mpmath
import numpy as np
import pytest
from report_reading import (
    as_csv,
    assert_spread,
    bars,
    by_group,
    cells,
    close,
    comes_to,
    evaluate,
    field,
    highest,
    names,
    panels,
    read,
    read_csv,
    shows,
    typed,
)
from scipy import special, stats

CLASSES, Z = ["cat", "dog", "bird"], np.array([0.5, 2.25, -1])
RNG = np.random.default_rng(2)
ROWS = 33
NAMES = np.array([f"r{i}" for i in range(ROWS)])
SCORES, GROUPS = RNG.normal(0, 1.5, (ROWS, 8)).round(3), RNG.choice(["north", "south", "east"], ROWS)
LETTERS = np.array(list("abcdefgh"))


def table(rows=ROWS):
    return as_csv(name=NAMES[:rows], area=GROUPS[:rows], **dict(zip(LETTERS, SCORES[:rows].T)))


def assert_steps(steps, z, temperature=1):
    shifted = (z - z.max()) / temperature
    assert steps["z"] == cells(z)
    assert steps["max"] == cells(shifted)
    assert steps["exp of"] == cells(np.exp(shifted))
    assert steps["exp / sum"] == cells(special.softmax(z / temperature))
    assert steps.total["exp of"] == shows(np.exp(shifted).sum())
    assert steps.total["exp / sum"] == shows(1)


@pytest.mark.parametrize("temperature", [1, 2.5])
def test_typed_scores(xent, temperature):
    command, q = f"softmax {typed(Z, CLASSES)} --temperature {temperature}", special.softmax(Z / temperature)
    report = read(xent, command)
    assert report.table("z").names == CLASSES
    assert_steps(report.table("z"), Z, temperature)
    assert report.answer == names("dog")
    assert report.answer == shows(1, 1 / q.max(), q.max())
    assert report.answer == comes_to(q.max())
    assert report.saying("highest") == shows(q.max())
    assert field(xent.json(command)["results"], "value") == close(q)
    rows = read_csv(xent, command)
    assert (list(rows.name), list(rows.softmax)) == (CLASSES, close(q))
    (panel,) = panels(xent, command)
    assert (list(panel.categories), bars(panel)) == (CLASSES, close([q]))


@pytest.mark.parametrize(
    ("arguments", "stdin"),
    [(" ".join(f"'[{typed(z)}]'" for z in SCORES[:3, :3]), ""), ("--col a,b,c", table(3))],
    ids=["typed", "table"],
)
def test_a_few_lists_are_each_worked(xent, arguments, stdin):
    report, q = read(xent, f"softmax {arguments}", stdin), special.softmax(SCORES[:3, :3], axis=1)
    for steps, z in zip(report.tables("z"), SCORES[:3, :3], strict=True):
        assert_steps(steps, z)
    assert report.answers == [comes_to(top) for top in q.max(axis=1)]
    assert field(xent.json(f"softmax {arguments}", stdin)["results"], "value") == close(q.ravel())
    assert bars(*panels(xent, f"softmax {arguments}", stdin)) == close(q)


def test_many_scores_are_cut_to_the_highest(xent):
    z = SCORES[:, 0]
    q, steps = special.softmax(z), read(xent, f"softmax {typed(z, NAMES)}").table("z")
    top = highest(z, len(steps.names))
    assert (steps.names, steps["exp / sum"]) == (list(NAMES[top]), cells(q[top]))
    assert steps.left_out == ROWS - len(top)
    assert steps.rest["exp / sum"] == shows(1 - q[top].sum())
    assert steps.rest["exp of"] == shows(np.exp(np.delete(z, top) - z.max()).sum())
    (panel,) = panels(xent, f"softmax {typed(z, NAMES)}")
    top = highest(z, len(panel.categories))
    assert (list(panel.categories), bars(panel)) == (list(NAMES[top]), close([q[top]]))
    assert panel.title == shows(len(top), ROWS)


def test_probabilities_beyond_floats_keep_their_size(xent):
    # exp(−2000) = 2.5765e-869, and 1 − 1/(1 + exp(−30)) = 9.3576e-14.
    nearly_one, _, tiny = read(xent, "softmax 0 -30 -2000").table("z")["exp / sum"]
    mantissa, exponent = tiny.split("e")
    assert (float(mantissa), int(exponent)) == (pytest.approx(float(mpmath.exp(-2000) * 10**869), abs=1e-3), -869)
    assert 1 - evaluate(nearly_one) == pytest.approx(special.expit(-30), rel=1e-2, abs=0)


def test_a_tiny_rest_is_not_rounded_to_nothing(xent):
    z = np.array([40, *SCORES[:, 0]])
    steps = read(xent, f"softmax {typed(z)}").table("z")
    rest = np.sort(special.softmax(z))[: steps.left_out].sum()
    assert float(steps.rest["exp / sum"]) == pytest.approx(rest, rel=1e-3, abs=0)


def test_a_short_table_shows_every_row(xent):
    q = special.softmax(SCORES[:9, :3], axis=1)
    rows = read(xent, "softmax --col a,b,c", table(9)).table("entropy")
    assert rows.names == list(NAMES[:9])
    assert [rows[name] for name in "abc"] == [cells(column) for column in q.T]
    assert rows["entropy"] == cells(stats.entropy(q, axis=1))


def test_a_long_table(xent):
    command, q = "softmax --col a,b,c --temperature 2", special.softmax(SCORES[:, :3] / 2, axis=1)
    nats, report = stats.entropy(q, axis=1), read(xent, f"{command} --all --by area", table())
    assert report.facts["Mean entropy"] == shows(nats.sum(), ROWS, nats.mean())
    assert report.facts["Mean entropy"] == comes_to(nats.mean())
    for title, order in (("most", highest(nats)), ("least", highest(-nats))):
        shown = report.table(title=title)
        rows = order[: len(shown.names)]
        assert (shown.names, shown["entropy"]) == (list(NAMES[rows]), cells(nats[rows]))
        assert [shown[name] for name in "abc"] == [cells(column) for column in q[rows].T]
    assert [report.table(title="every")[name] for name in "abc"] == [cells(column) for column in q.T]
    areas, sizes, means = by_group(GROUPS, nats)
    groups = report.table("group")
    assert (groups.names, groups["rows"], groups["entropy"]) == (list(areas), cells(sizes), cells(means))
    assert read_csv(xent, command, table())[list("abc")].to_numpy() == close(q)
    assert xent.values(command, table()) == close(q.ravel())
    assert_spread(*panels(xent, command, table()), nats)


def test_wide_rows_show_their_two_likeliest_classes(xent):
    q = special.softmax(SCORES, axis=1)
    shown = read(xent, f"softmax --col {typed(LETTERS)}", table()).table(title="most")
    q = q[highest(stats.entropy(q, axis=1), len(shown.names))]
    for place, heading in enumerate(("first", "second")):
        assert shown[heading] == list(LETTERS[np.argsort(-q)[:, place]])
        assert shown.after(heading) == cells(-np.sort(-q)[:, place])


@pytest.mark.parametrize("command", ["entropy", "xent --label bird --pred", "kl --label bird --pred"])
def test_other_commands_show_the_same_steps(xent, command):
    assert_steps(read(xent, f"{command} {typed(Z, CLASSES)} --logits").table("z"), Z)


def test_each_model_has_its_own_steps(xent):
    report = read(xent, f"compare --label 0 --pred {typed(Z)} --pred {typed(SCORES[0, :3])} --logits")
    for steps, z in zip(report.tables("z"), (Z, SCORES[0, :3]), strict=True):
        assert_steps(steps, z)


def test_the_sigmoid_step(xent):
    step = read(xent, "xent --true 1 --pred -0.8 --logits").table("z")
    assert (step["z"], step["exp"]) == (cells([-0.8]), cells([special.expit(-0.8)]))
    assert step.names == ["yes"]
    step = read(xent, f"entropy {typed(Z)} --logits --binary").table("z")
    assert (step["z"], step["exp"]) == (cells(Z), cells(special.expit(Z)))


def test_the_step_from_logs(xent):
    logs = special.log_softmax(Z)
    step = read(xent, f"xent --label 0 --pred {typed(logs)} --logprobs").table("z")
    assert (step["z"], step["exp"]) == (cells(logs), cells(special.softmax(Z)))
