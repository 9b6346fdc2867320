"""Inputs that can be taken for something else: each is read rightly, or refused with the way to the right number."""

import math

import mpmath
import numpy as np
import pandas as pd
import pytest
from scipy import special
from small_tables import entropy, lines

FILES = "xent --true a.csv --pred b.csv"


def loss(*probabilities):
    return float(-sum(mpmath.log(p) for p in probabilities) / len(probabilities))


def stdin_for(xent, table):
    """One table is piped in; several are written to a.csv, b.csv and so on."""
    if isinstance(table, str):
        return lines(table)
    for name, text in zip("abc", table):
        xent.write(f"{name}.csv", lines(text))
    return ""


USUAL = loss(0.8, 0.6)
TWENTY = ",".join(f"p{i}" for i in range(20))
ANSWERED = {
    "a class named Average": ("xent", "label,good,bad,Average / good,.8,.1,.1 / Average,.3,.1,.6", USUAL),
    "pandas' margin": ("entropy", "colour,count / red,10 / blue,30 / All,40", entropy(1, 3)),
    "a total on top": ("entropy", "colour,count / Total,40 / red,10 / blue,30", entropy(1, 3)),
    "a letter after digits": ("xent --odds", "FTR,B365H,B365D,B365A / H,2,4,4 / A,2,4,4", loss(0.5, 0.25)),
    "two distributions": ("xent a.csv b.csv", ["w,p / a,.5 / b,.5", "w,p / b,.2 / a,.8"], loss(0.2, 0.8)),
    "label is the pick": ("xent", "label,p,gold / 1,.8,1 / 1,.6,0", loss(0.8, 0.4)),
    "values name the classes": ("xent", "class,a,b,kind / a,.8,.2,a / a,.6,.4,b", loss(0.8, 0.4)),
    "a label beside its code": ("xent", "label,name,b,a / 0,a,.2,.8 / 1,b,.6,.4", USUAL),
    "a firm name for a perfect model": ("xent", "y_true,a,b,other / a,.8,.2,a / b,.4,.6,a", USUAL),
    "learning rate": ("xent", "label,lr,a,b / 0,.001,.8,.2 / 1,.001,.4,.6", USUAL),
    "an unnamed small column": ("xent", "label,eps,a,b / 0,.002,.8,.2 / 1,.003,.4,.6", USUAL),
    "a flag of zeros": ("xent", "label,is_dup,a,b / 0,0,.8,.2 / 1,0,.4,.6", USUAL),
    "dummies": ("xent", "label,cat,dog,p_cat,p_dog / cat,1,0,.8,.2 / dog,0,1,.4,.6", USUAL),
    "a full-grown tree": ("xent --clip .2", "label,cat,dog / cat,1,0 / dog,1,0", loss(0.8, 0.2)),
    "named for label 0": ("xent", "label,class0_prob / 0,.8 / 1,.4", USUAL),
    "named for an absent label": ("xent", "label,p_spam / ham,.2 / ham,.4", USUAL),
    "even weights": ("xent", "y,p,weight / 1,.8,2 / 0,.4,2", USUAL),
    "odds": ("xent --odds", "y,H,A / H,1.2,4.8 / A,2.4,1.6", USUAL),
    "rounded to two decimals": ("xent", f"y,{TWENTY} / 0,.74{',.01' * 19}", loss(mpmath.mpf(74) / 93)),
    "two shared columns": (
        FILES,
        ["d,s,y / 1,a,1 / 1,b,0 / 2,a,1", "s,d,p / a,2,.6 / b,1,.4 / a,1,.8"],
        loss(0.8, 0.6, 0.6),
    ),
    "1 and 1.0": (FILES, ["id,y / 1.0,1 / 2.0,0", "id,p / 2,.4 / 1,.8"], USUAL),
    "the pick among the predictions": (FILES, ["y / 1 / 1", "label,p / 1,.8 / 0,.4"], loss(0.8, 0.4)),
    "shards": ("xent a.csv b.csv", ["y,p / 1,.8", "p,y / .4,0"], USUAL),
    "shards with ids of their own": (
        "xent a.csv b.csv",
        ["id,y,p / 1,1,.8 / 2,0,.4", "id,y,p / 3,1,.8 / 4,0,.4"],
        USUAL,
    ),
    "an empty shard": ("xent a.csv b.csv c.csv", ["y,p / 1,.8", "y,p", "y,p / 0,.4"], USUAL),
    "joined by cat": ("xent", "y,p / 1,.8 / \ufeffy,p / 0,.4", USUAL),
    "a class that a file lacks": ("kl --true a=.5,b=.3,c=.2", "a,b / .5,.5", math.inf),
    "typed observations": ("entropy --observed a b b", "", entropy(1, 2)),
    "1.1 and 1.10": ("entropy --observed --col v", "v / 1.1 / 1.10 / 1 / 1.0", entropy(1, 1, 2)),
    "known rows": ("gain --skip-missing --nats", "f,t / u,n / ?,y / v,? / v,y / v,y / u,n", 0.8 * math.log(2)),
}
# The first offer, and the value that it leads to.
ASKED = {
    "no in a model's name": ("xent", "y,p_no_calib / 1,.8 / 0,.4", "--positive 1", USUAL),
    "a label cut short": ("xent", "y,p_pos / positive,.8 / positive,.6", "--positive positive", USUAL),
    "a model's name for a label": ("xent", "y,prob_xgb / fraud,.8 / fraud,.6", "--positive fraud", USUAL),
    "y is a coordinate": ("xent --pred-col xg", "x,y,goal,xg / .1,.3,1,.8 / .9,.2,0,.4", "--true-col goal", USUAL),
    "named for logits": ("xent", "y,logit / 1,0.5 / 0,0.5 / 1,0.5", "--logits", loss(*special.expit([0.5, -0.5, 0.5]))),
    "counted rows": ("xent", "y,p,count / 1,.8,3 / 0,.4,1", "--weight-col count", loss(0.8, 0.8, 0.8, 0.6)),
    "results with draws": ("xent", "result,elo / 1,.8 / 0,.4 / .5,.5", "--true-col result", loss(0.8, 0.6, 0.5)),
    "several labels": (FILES, ["id,a,b / 1,1,1 / 2,0,0", "id,a,b / 1,.8,.6 / 2,.2,.4"], "--binary", USUAL),
    "observed and expected": (
        "xent",
        "x,observed,expected / a,20,80 / b,30,20",
        "--normalize",
        loss(*[0.8] * 2, *[0.2] * 3),
    ),
    "a question with no rows": ("xent --binary", "label,a,b,c / a,.8,.4,.2 / b,.4,.8,.4", "--pred-col a,b,c", USUAL),
    "falling outcomes": ("entropy", "stars,reviews / 3,40 / 2,10 / 1,30", "--col reviews", entropy(4, 1, 3)),
    "uniq -c": ("entropy", "  40 1 /   10 2 /   30 3", "--col 1 --normalize", entropy(4, 1, 3)),
    "inverted positions": ("xent", "y,fraud,fine / 1,.8,.2 / 0,.4,.6", "--classes 1,0", USUAL),
    "labels from 1": ("xent", "y,p / 2,.8 / 1,.4", "--positive 2", USUAL),
    "the rarer word is the yes": ("xent", "y,p / a,.8 / z,.4", "--positive a", USUAL),
    "words for unnamed classes": ("xent", "y,c1,c2 / z,.8,.2 / a,.4,.6", "--classes z,a", USUAL),
    "an unusual name": ("xent", "churned,p / 1,.8 / 0,.4", "--true-col churned", USUAL),
    "only the pick": ("xent", "best,a,b / a,.8,.2 / b,.4,.6", "--true-col best", USUAL),
    "zeros that shift the classes": ("xent", "y,z,a,b / 0,0,.8,.2 / 1,0,.4,.6", "--pred-col a,b", USUAL),
    "weights": ("xent", "y,p,weights / 1,.8,1 / 0,.4,2", "--weight-col weights", loss(0.8, 0.6, 0.6)),
    "odds": ("xent", "y,H,A / H,1.2,4.8 / A,2.4,1.6", "--odds", USUAL),
    "logs": ("xent", f"y,a,b / a,{math.log(0.8)},{math.log(0.2)}", "--logprobs", loss(0.8)),
    "zeros and ones": ("xent 1,0,1 .8,.4,.6", "", "--binary", loss(0.8, 0.6, 0.6)),
    "a key under two names": (FILES, ["im,y / a,1 / b,0", "file,p / b,.4 / a,.8"], "--id-col im=file", USUAL),
    "raw samples": ("kl a.csv b.csv", ["s / 1 / 0", "s / .8 / .4"], "--binary", USUAL),
    "outcomes and counts": ("entropy", "goals,games / 0,3 / 1,5", "--col games", entropy(3, 5)),
    "observations": ("entropy 1 0 1", "", "--observed", entropy(2, 1)),
    "a word": ("entropy hello", "", "xent entropy --text hello", entropy(1, 1, 2, 1)),
    "a column of counts": ("gain --nats", "f,t,n / a,y,1 / b,n,3", "--weight-col n", entropy(1, 3)),
}
REFUSED = {
    "a shuffled index on one side": (FILES, ["y / 1 / 0", ",p / 1,.2 / 0,.9"], "at random"),
    "keys spelled differently": (FILES, ["image,y / a.png,1 / b.png,0", "file,p / b,.2 / a,.9"], "at random"),
    "a usual name beside the submission's": (
        FILES,
        ["id,Survived,Class / 1,1,0 / 2,0,1", "id,Survived / 1,.9 / 2,.2"],
        "--true-col Survived",
    ),
    "a feature beside hard picks": ("xent", "y,pred,age / 1,1,.2 / 0,0,.7 / 1,1,.9 / 0,0,.3", "hard predictions"),
    "the true class's probability": ("xent", "y,p_true_class / 1,.8 / 0,.6", "selfinfo"),
    "the sum of every class": ("xent", "label,a,b,c / a,60,30,10 / b,20,50,30", "adds up to 100"),
    "sizes of groups": ("gain", "sky,play,0 / sun,no,30 / sun,yes,2 / rain,yes,40 / rain,no,1", "may count the rows"),
    "a count in the middle": ("gain", "sky,count,play / sun,30,no / sun,2,yes / rain,40,yes", "may count the rows"),
    "a metric": ("xent", "target,acc / 0,1 / 1,1 / 1,0", "acc"),
    "dummies alone": ("xent", "y,is_0,is_1 / 0,1,0 / 1,0,1", "nothing but 0 and 1"),
    "predictions alone": ("xent", ".9,.1 / .2,.8 / .6,.4", "--true"),
    "two sets of classes": ("xent", "y,a_u,a_v,b_u,b_v / u,.9,.1,.66,.33 / v,.2,.8,.4,.6", "--pred-col b_u,b_v"),
    "logits of models or classes": ("compare --logits", "y,lr,rf / 1,2,1 / 0,-2,-1", "--pred-col lr --pred-col rf"),
    "007 and 7": (FILES, ["id,y / 007,1 / 8,0", "id,p / 7,.8 / 8,.4"], "'007'"),
    "shuffled labels": (FILES, ["y / 1 / 0 / 0", "actual,p / 0,.6 / 1,.8 / 0,.1"], "different orders"),
    "models with the same ids": (
        "xent a.csv b.csv",
        ["id,y,p / 1,1,.8 / 2,0,.4", "id,y,p / 2,0,.3 / 1,1,.9"],
        "xent compare",
    ),
    "models with the same labels": ("xent a.csv b.csv", ["y,p / 1,.8 / 0,.4", "y,p / 1,.9 / 0,.3"], "xent compare"),
    "models joined by cat": ("xent", "id,y,p / 1,1,.8 / 2,0,.4 / id,y,p / 1,1,.9 / 2,0,.3", "models"),
    "a bad cell in a shard": ("xent a.csv b.csv", ["y,p / 1,.8", "y,p / 0,.4 / 1,oops"], "b.csv, line 3"),
    "more than rounding": ("xent", f"y,{TWENTY} / 0,.7412{',.0101' * 19}", "adds up to"),
    "one whole number": ("entropy 32", "", "32 alone"),
    "counts by branch": ("gain", "wind,yes,no / weak,6,2 / strong,3,3", "counts of the classes"),
    "an unknown target": ("gain", "f,t / a,y / b,? / a,n", "line 3"),
}


@pytest.mark.parametrize(("command", "table", "expected"), ANSWERED.values(), ids=ANSWERED)
def test_the_one_reading_is_taken(xent, command, table, expected):
    assert xent.value(command, stdin_for(xent, table)) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(("command", "table", "offer", "expected"), ASKED.values(), ids=ASKED)
def test_the_first_offer_leads_to_the_right_number(xent, command, table, offer, expected):
    stdin = stdin_for(xent, table)
    assert xent.offers(command, stdin)[0] == offer
    followed = offer.removeprefix("xent ") if offer.startswith("xent ") else f"{command} {offer}"
    assert xent.value(followed, stdin) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(("command", "table", "said"), REFUSED.values(), ids=REFUSED)
def test_refusals_name_the_cause(xent, command, table, said):
    assert said in xent.refusal(command, stdin_for(xent, table))


@pytest.mark.parametrize("options", ["", "--pred-col 'oof_*'"])
def test_probabilities_that_do_not_add_up_are_models(xent, options):
    table = lines("target,oof_a,oof_b / 1,.8,.9 / 0,.4,.3")
    assert xent.values(f"compare {options}", table) == pytest.approx([USUAL, loss(0.9, 0.7)])


def test_pred_takes_every_file_after_it_in_order(xent):
    stdin_for(xent, ["y / 1 / 0", "p / .8 / .4", "p / .9 / .3"])
    assert xent.values("compare --true a.csv --pred c.csv b.csv") == pytest.approx([loss(0.9, 0.7), USUAL])


def test_a_folder_is_one_table_whose_places_name_the_file(xent):
    for name, text in {"day=2/part-10.csv": "y,p / 0,.4", "day=2/part-9.csv": "y,p / 1,.8", "_SUCCESS": ""}.items():
        (xent.folder / "out" / name).parent.mkdir(parents=True, exist_ok=True)
        xent.write(f"out/{name}", lines(text))
    rows = [line.split(",")[:2] for line in xent.text("xent out --format csv").split()]
    assert rows == [["file", "line"], ["out/day=2/part-9.csv", "2"], ["out/day=2/part-10.csv", "2"]]
    (group,) = xent.json("xent out --by day")["groups"]
    assert (group["name"], group["rows"], group["value"]) == ("2", 2, pytest.approx(USUAL))


@pytest.mark.parametrize(
    "arguments",
    [
        "kl .7,.3 .4,.6 --ignore-label -100",
        "entropy 1 2 --delimiter tab",
        "entropy 1 2 --logits --normalize",
        "xent --label 0 --pred .7,.3 --positive 0",
        "entropy 'normal(0,1)' --skip-missing",
    ],
)
def test_an_option_that_would_do_nothing_is_refused(xent, arguments):
    assert "would do nothing" in xent.refusal(arguments, code=2)


def long_table():
    rng, rows = np.random.default_rng(0), 30_000
    p = rng.beta(0.3, 0.3, rows).round(4).clip(1e-4, 1 - 1e-4)
    y = (rng.random(rows) < p).astype(int)
    return pd.DataFrame({"y": y, "p": p, "pick": (p > 0.5).astype(int)}), -np.log(np.where(y, p, 1 - p)).mean()


@pytest.mark.parametrize("source", ["-", "a.csv"])
def test_the_truth_is_found_though_the_model_is_right_throughout_the_first_rows(xent, source):
    frame, expected = long_table()
    frame = frame.iloc[np.argsort((frame.y != frame.pick).to_numpy(), kind="stable")]
    words = np.array(["ham", "spam"])
    text = pd.DataFrame({"label": words[frame.pick], "p_spam": frame.p, "kind": words[frame.y]}).to_csv(index=False)
    xent.write("a.csv", text)
    assert xent.value(f"xent {source}", text) == pytest.approx(expected)


def test_what_only_the_last_rows_show_is_refused(xent):
    frame, _ = long_table()
    frame = frame.sort_values("pick", ascending=False)
    confident = frame.assign(p=np.maximum(frame.p, 1 - frame.p))
    assert "confidence" in xent.refusal("xent", confident.to_csv(index=False))
    weighted = frame.assign(weight=[1] * (len(frame) - 1) + [5])
    assert "--weight-col none" in xent.refusal("xent", weighted.to_csv(index=False))
    inverted = pd.DataFrame({"y": frame.y, "bad": frame.p, "good": 1 - frame.p})
    assert xent.offers("xent", inverted.to_csv(index=False))[0] == "--classes 1,0"


def test_a_row_of_unknown_value_goes_down_every_branch_by_its_share(xent):
    tree = xent.json("gain --tree --skip-missing", lines("f,t / a,y / a,y / a,y / b,n / ?,n"))["tree"]
    assert [each["counts"] for each in tree["children"]] == [{"y": 3, "n": 0.75}, {"n": 1.25}]


@pytest.mark.parametrize("option", ["", "--pred-col 'pred_*'"])
def test_numbered_models(xent, option):
    found = xent.values(f"compare {option}", lines("y,pred_0,pred_1 / 1,.8,.9 / 0,.4,.3"))
    assert found == pytest.approx([USUAL, loss(0.9, 0.7)])


def test_no_model_is_dropped(xent):
    assert xent.values("compare", lines("y,a_0,a_1,b / 1,.2,.8,.9 / 0,.6,.4,.3")) == pytest.approx(
        [USUAL, loss(0.9, 0.7)]
    )
    late = "y,a,b\n" + "1,.8,\n" * 12_000 + "0,.4,.3\n1,.8,.9\n"
    assert xent.values("compare --skip-missing", late) == pytest.approx([USUAL, loss(0.9, 0.7)])


@pytest.mark.parametrize("table", ["y,prob / 1,90 / 0,10 / 1,75", "y,pred,confidence / 1,1,.9 / 0,0,.9 / 1,0,.6"])
def test_nothing_is_offered_that_would_force_the_numbers_through(xent, table):
    assert xent.offers("xent", lines(table)) == []


def test_parquet_files_joined_end_to_end(xent):
    parts = [pd.DataFrame({"y": [1, 0], "p": each}).to_parquet() for each in ([0.9, 0.2], [0.3, 0.6])]
    assert "several Parquet files" in xent.refusal("xent", b"".join(parts))


def test_a_skipped_target_is_no_class(xent):
    assert "2 classes" in xent.text("gain --skip-missing", lines("x,y / a,yes / b,no / a,yes / b,?"))
