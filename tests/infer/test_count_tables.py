"""Grouped rows with their counts, which must never be read as one example a row."""

import mpmath
import pytest
from small_tables import entropy, lines


def information(*rows):
    cells = [cell for row in rows for cell in row]
    return float(entropy(*map(sum, rows)) + entropy(*map(sum, zip(*rows))) - entropy(*cells))


OUTLOOK = information((0, 4), (2, 3), (3, 2))
BY_OUTLOOK = "dull,yes,4 / rain,no,2 / rain,yes,3 / sun,no,3 / sun,yes,2"
GROUPED = ".1,0,65 / .1,1,7 / .6,0,8 / .6,1,20"
GROUPED_LOSS = float(-sum(n * mpmath.log(p) for p, n in [(0.9, 65), (0.1, 7), (0.4, 8), (0.6, 20)]) / 100)
ASKED = {
    "n": ("xent", f"p,y,n / {GROUPED}", "--weight-col n", GROUPED_LOSS),
    "size": ("xent", f"p,y,size / {GROUPED}", "--weight-col size", GROUPED_LOSS),
    "a phrase": ("xent", f"p,y,row count / {GROUPED}", "--weight-col 'row count'", GROUPED_LOSS),
    "any name": ("gain --nats", f"sky,play,days / {BY_OUTLOOK}", "--weight-col days", OUTLOOK),
    "beside a target": ("gain --nats --target play", f"sky,play,days / {BY_OUTLOOK}", "--weight-col days", OUTLOOK),
    "in joint": ("joint", f"sky,play,days / {BY_OUTLOOK}", "--col sky,play --weight-col days", OUTLOOK),
    "R's margins": (
        "gain --nats",
        '"","No","Yes","Sum" / "dull",0,4,4 / "rain",2,3,5 / "sun",3,2,5 / "Sum",5,9,14',
        "--counts",
        OUTLOOK,
    ),
    "two levels of branches": (
        "gain --nats",
        "sky,wind,No,Yes / rain,strong,2,0 / rain,weak,0,3 / sun,strong,1,1 / sun,weak,2,1",
        "--counts --col No,Yes",
        information((2, 0), (0, 3), (1, 1), (2, 1)),
    ),
    "an id in the target's place": (
        "gain --nats",
        "sky,play,day / sun,no,D1 / sun,no,D2 / sun,yes,D3 / rain,yes,D4 / rain,yes,D5",
        "--target play",
        information((2, 1), (0, 2)),
    ),
    "a parent first": ("gain --nats 9,5 6,2 3,3", "", "--normalize", information((9, 5), (6, 2), (3, 3))),
    "a parent last": ("gain --nats 6,2 3,3 9,5", "", "--normalize", information((9, 5), (6, 2), (3, 3))),
    "shares of each branch": ("gain --nats .5,.5 .25,.75", "", "--normalize", information((2, 2), (1, 3))),
}
ANSWERED = {
    "a feature named n": ("xent", "p,y,n / .8,1,3 / .4,0,5", float(-mpmath.log(0.8 * 0.6) / 2)),
    "codes of classes": ("gain --nats --col a", "a,b,out / u,x,1 / u,z,2 / v,x,3 / v,z,3", float(mpmath.log(2))),
    "a class a row": ("gain --nats", "fur,beast / y,cat / y,dog / y,fox / n,eel / n,ant", float(entropy(3, 2))),
    "a named branch that is a sum": (
        "gain --nats --counts",
        "sky,no,yes / sun,4,5 / rain,1,3 / dull,3,2",
        information((4, 5), (1, 3), (3, 2)),
    ),
}


@pytest.mark.parametrize(("command", "table", "offer", "expected"), ASKED.values(), ids=ASKED)
def test_the_first_offer_gives_the_right_number(xent, command, table, offer, expected):
    assert xent.offers(command, lines(table))[0] == offer
    assert xent.value(f"{command} {offer}", lines(table)) == pytest.approx(expected)


@pytest.mark.parametrize(("command", "table", "expected"), ANSWERED.values(), ids=ANSWERED)
def test_what_only_resembles_counts_is_answered(xent, command, table, expected):
    assert xent.value(command, lines(table)) == pytest.approx(expected)


@pytest.mark.parametrize("options", ["", " --col plan"])
@pytest.mark.parametrize("name", ["count", "users"])
def test_drift_sends_counts_to_kl(xent, name, options):
    xent.write("a.csv", lines(f"plan,{name} / free,90 / pro,10"))
    xent.write("b.csv", lines(f"plan,{name} / free,20 / pro,80"))
    offer = xent.offers(f"drift a.csv b.csv{options}")[0]
    expected = 0.9 * mpmath.log(0.9 / 0.2) + 0.1 * mpmath.log(0.1 / 0.8)
    assert xent.value(offer.removeprefix("xent ")) == pytest.approx(float(expected))


def test_drift_refuses_counts_of_combinations(xent):
    for name in ("a.csv", "b.csv"):
        xent.write(name, lines(f"sky,play,n / {BY_OUTLOOK}"))
    assert "one observation a row" in xent.refusal("drift a.csv b.csv")


def test_calibrate_does_not_pass_what_it_has_too_few_rows_to_judge(xent):
    table = lines("p,y,count / .9,1,5000 / .9,0,5000 / .1,1,4000 / .1,0,6000")
    report = " ".join(xent.text("calibrate --weight-col count", table).split())
    assert "Keep the probabilities" not in report and "If the weights are counts" in report
