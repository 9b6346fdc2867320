"""Tables as people have them. Each case lists the probability that every row gives to its true class."""

import mpmath
import pytest
from small_tables import lines


def loss(*probabilities, weights=None):
    weights = weights or [1] * len(probabilities)
    return float(-sum(w * mpmath.log(p) for p, w in zip(probabilities, weights)) / sum(weights))


def cross(truth, prediction):
    return loss(*prediction, weights=truth)


def first(*logits):
    """The softmax of the first logit."""
    return mpmath.exp(logits[0]) / sum(map(mpmath.exp, logits))


def run(xent, command, table):
    """A table is piped in; several are written to a.csv, b.csv and so on."""
    if isinstance(table, str):
        return xent.run(command, lines(table))
    for name, text in zip("abc", table):
        xent.write(f"{name}.csv", lines(text))
    return xent.run(command)


USUAL = loss(0.8, 0.6)
DOWN = cross([0.5, 0.3, 0.2], [0.4, 0.4, 0.2])
LOGITS = loss(first(2, -1), first(0.5, 0.3))
FILES = "xent --true a.csv --pred b.csv"

ANSWERED = {
    "caret": ("xent", '"",pred,obs,M,R,rowIndex,mtry,Resample / 1,M,M,.8,.2,7,2,F1 / 2,R,R,.4,.6,9,2,F1', USUAL),
    "tidymodels": ("xent", "id,.pred_a,.pred_b,.row,.pred_class,class / F1,.8,.2,3,a,a / F1,.4,.6,5,b,b", USUAL),
    "h2o": ("xent", "predict,p0,p1,target / 0,.8,.2,0 / 1,.4,.6,1", USUAL),
    "mlr3": ("xent", "row_ids,truth,response,prob.a,prob.b / 1,a,a,.8,.2 / 2,b,b,.4,.6", USUAL),
    "one class": ("xent", "label,cat,dog,bird / cat,.8,.1,.1 / cat,.6,.1,.3", USUAL),
    "one class and extras": ("xent", "label,cat,dog,bird,x,age / cat,.8,.1,.1,.4,31 / cat,.6,.1,.3,.7,2", USUAL),
    "small loss column": ("xent", "label,a,b,loss / 0,.999,.001,.001 / 1,.002,.998,.002", loss(0.999, 0.998)),
    "fold 0 before classes": ("xent", "label,fold,a,b / 0,0,.8,.2 / 1,0,.4,.6", USUAL),
    "folds 0 and 1": ("xent", "label,a,b,fold / 0,.8,.2,0 / 1,.4,.6,1", USUAL),
    "class named loss": ("xent", "label,win,draw,loss / win,.8,.1,.1 / draw,.3,.6,.1", USUAL),
    "summary of a prefix": ("xent", "label,p_cat,p_dog,p_max / cat,.8,.2,.8 / dog,.4,.6,.6", USUAL),
    "prefix beside a fraction": ("xent", "label,p_a,p_b,x / 0,.8,.2,.3 / 1,.4,.6,.5", USUAL),
    "columns also sum to 1": ("xent", "label,a,b / 0,.7,.3 / 1,.3,.7", loss(0.7)),
    "named columns also sum to 1": ("xent", "label,cat,dog / cat,.7,.3 / dog,.3,.7", loss(0.7)),
    "both scales": ("xent", "label,logit_0,logit_1,p_0,p_1 / 0,2,-1,.8,.2 / 1,.3,.5,.4,.6", USUAL),
    "both scales, logits": ("xent --logits", "label,logit_0,logit_1,p_0,p_1 / 0,2,-1,.8,.2 / 1,.3,.5,.4,.6", LOGITS),
    "logits and age": ("xent --logits", "label,z0,z1,age / 0,2,-1,31 / 1,.3,.5,47", LOGITS),
    "logits named by --classes": ("xent --logits --classes a,b", "y,a,b,c / a,2,-1,3 / b,.3,.5,4", LOGITS),
    "logit of an absent class": (
        "xent --logits",
        "y,a,b,c / a,2,1,.1 / b,.5,2,.3",
        loss(first(2, 1, 0.1), first(2, 0.5, 0.3)),
    ),
    "score beside probability": ("xent --logits", "y,score,prob / 1,3,.95 / 0,-.2,.45", LOGITS),
    "logprobs and extras": (
        "xent --logprobs",
        "y,a,b,n / a,-.5,-.9327521295671886,3 / a,-1,-.4586751453870819,4",
        0.75,
    ),
    "probability and age": ("xent", "y,age,risk / 1,31,.8 / 0,47,.4", USUAL),
    "probability and fare": ("xent", "y,fare,prob / 1,7.25,.8 / 0,71.3,.4", USUAL),
    "a class named y": ("xent", "label,x,y / x,.8,.2 / x,.6,.4", USUAL),
    "probability and a feature": ("xent", "y,x1,p / 1,.3,.8 / 0,.5,.4", USUAL),
    "certain and extras": ("xent --clip .2", "y,p,n / 1,1,3 / 0,0,4 / 1,1,5", loss(0.8)),
    "default header with the label": ("xent --header", "0,1,2 / 0,.8,.2 / 1,.4,.6", USUAL),
    "dummies named x and y": (FILES, ["x,y,z / 0,0,1 / 0,1,0", "p_x,p_y,p_z / .1,.1,.8 / .2,.6,.2"], USUAL),
    "dummies lacking a class": (FILES, ["cat,dog / 1,0 / 0,1", "bird,dog,cat / .1,.1,.8 / .2,.6,.2"], USUAL),
    "signs": ("xent", "y,p / 1,.8 / -1,.4", USUAL),
    "booleans": ("xent", "y,p / True,.8 / False,.4", USUAL),
    "named for a label": ("xent", "label,p_ham / ham,.8 / spam,.4", USUAL),
    "positive": ("xent --positive b", "y,p / b,.8 / a,.4 / c,.4", loss(0.8, 0.6, 0.6)),
    "soft labels": ("xent", "y,p / .5,.8 / 1,.6", loss(0.8, 0.2, 0.6, weights=[1, 1, 2])),
    "grouped by a usual name": ("xent --by class", "class,y,p / a,1,.8 / b,0,.4", USUAL),
    "prediction with a usual name": ("xent --pred-col outcome", "y,outcome / 1,.8 / 0,.4", USUAL),
    "label last, no header": ("xent --pred-col 1", ".8,1 / .4,0", USUAL),
    "weight first, no header": ("xent --weight-col 1", "2,1,.8 / 3,0,.4", loss(0.8, 0.6, weights=[2, 3])),
    "padding": ("xent --ignore-label -100", "y,a,b / 0,.8,.2 / -100,0,0 / -100,0,0 / -100,0,0 / 1,.4,.6", USUAL),
    "missing label": ("xent --skip-missing", "y,p / 1,.8 / ,.5 / NA,.5 / 0,.4", USUAL),
    "classes for positions": ("xent --classes dog,cat", "y,a,b / dog,.8,.2 / cat,.4,.6", USUAL),
    "class weights": ("xent --class-weights 1,3", "y,p / 1,.8 / 0,.4", loss(0.8, 0.6, weights=[3, 1])),
    "both weights": (
        "xent --class-weights 1=3 --weight-col w",
        "y,p,w / 1,.8,2 / 0,.4,5",
        loss(0.8, 0.6, weights=[6, 5]),
    ),
    "sum": ("xent --sum", "y,p / 1,.8 / 0,.4", 2 * USUAL),
    "smooth": ("xent --smooth .2", "y,p / 1,.8 / 0,.4", loss(0.8, 0.2, 0.6, 0.4, weights=[9, 1, 9, 1])),
    "clip": ("xent --clip .25", "y,p / 1,.8 / 1,0", loss(0.75, 0.25)),
    "multi-label by name": ("xent --binary --true-col 'y_*' --pred-col 'p_*'", "y_a,y_b,p_b,p_a / 1,0,.4,.8", USUAL),
    "multi-label lists": ("xent --binary", 'labels,probs / "[1,0]","[.8,.4]"', USUAL),
    "p and q": ("xent", "x,q,p / 1,.4,.5 / 2,.4,.3 / 3,.2,.2", DOWN),
    "class, true, pred": ("xent", "class,true,pred / a,.5,.4 / b,.3,.4 / c,.2,.2", DOWN),
    "numbered classes": ("xent", "class,predicted,actual / 0,.4,.5 / 1,.4,.3 / 2,.2,.2", DOWN),
    "two outcomes": ("xent", "class,p,q / a,.7,.3 / b,.3,.7", cross([0.7, 0.3], [0.3, 0.7])),
    "q chosen as truth": ("xent --true-col q", "class,p,q / a,.4,.5 / b,.4,.3 / c,.2,.2", DOWN),
    "p chosen as prediction": ("xent --pred-col p", "p,q / .4,.5 / .4,.3 / .2,.2", DOWN),
    "counts downwards": ("xent --normalize", "class,p,q / a,5,2 / b,3,2 / c,2,1", DOWN),
    "chosen counts": ("xent --normalize --true-col a --pred-col b", "word,a,b / x,5,2 / y,3,2 / z,2,1", DOWN),
    "downwards, no header": ("xent", ".5,.4 / .3,.4 / .2,.2", DOWN),
    "downwards, names, no header": ("xent", "a,.5,.4 / b,.3,.4 / c,.2,.2", DOWN),
    "one-hot as columns": ("xent --columns", "class,p,q / a,0,.1 / b,1,.8 / c,0,.1", loss(0.8)),
    "one-hot as rows": ("xent --binary", "class,p,q / a,0,.1 / b,1,.8 / c,0,.1", loss(0.9, 0.8, 0.9)),
    "true and pred as rows": ("xent --binary", "class,true,pred / a,0,.1 / b,1,.8 / c,0,.1", loss(0.9, 0.8, 0.9)),
    "truth row": ("xent", "0,1,0 / .1,.8,.1 / .2,.6,.2", USUAL),
    "label first": ("xent", "1,.1,.8,.1 / 2,.2,.2,.6", USUAL),
    "typed names": ("xent --true dog=1", "cat,dog / .2,.8 / .4,.6", USUAL),
    "typed names reordered": ("xent --true dog=1,cat=0", "cat,dog / .2,.8 / .4,.6", USUAL),
    "typed short truth": ("xent --true 0,1", ".1,.8,.1 / .2,.6,.2 / .1,.8,.1 / .2,.6,.2", USUAL),
    "typed labels": ("xent --label 1,0", ".2,.8 / .6,.4", USUAL),
    "typed yes/no truths": ("xent --binary --true 1,0", "p / .8 / .4", USUAL),
    "typed yes/no predictions": ("xent --binary --true - --pred .8,.4", "y / 1 / 0", USUAL),
    "typed questions": ("xent --binary --true 1,0", "a,b / .8,.4 / .6,.2", USUAL),
    "typed against a column": ("xent --true .5,.3,.2", "q / .4 / .4 / .2", DOWN),
    "typed and nearly certain": ("xent --true - --pred .999999999999", "y / 1 / 1", 1.0000000000005e-12),
    "typed and tiny": ("xent --true - --pred 1e-400,1", "y / 0 / 0", loss(mpmath.mpf("1e-400"))),
    "typed logits": ("xent --true - --logits --pred 1000000.1,1000000.2", "y / 0 / 0", loss(first(0, 0.1))),
    "typed batch": ("xent --true - --pred [[1e-400,1],[.4,.6]]", "y / 0 / 1", loss(mpmath.mpf("1e-400"), 0.6)),
    "default header": (FILES, ["y / 0 / 1", "0,1 / .8,.2 / .4,.6"], USUAL),
    "default headers and index": (FILES, [",0 / 0,0 / 1,2", ",0,1,2 / 0,.8,.1,.1 / 1,.2,.2,.6"], USUAL),
    "training file": (FILES, ["Id,Survived,Age,Name / 1,1,22,A / 2,0,38.5,B", "Id,Survived / 2,.4 / 1,.8"], USUAL),
    "kaggle classes": (FILES, ["id,target / 1,Class_2 / 2,Class_1", "id,Class_1,Class_2 / 1,.2,.8 / 2,.6,.4"], USUAL),
    "usage": (FILES, ["id,y,Usage / 1,1,Public / 2,-1,Ignored / 3,0,Private", "id,y / 3,.4 / 2,.5 / 1,.8"], USUAL),
    "dummies with a prefix": (FILES, ["y_a,y_b / 1,0 / 0,1", "p_b,p_a / .2,.8 / .6,.4"], USUAL),
    "multi-label files": (f"{FILES} --binary", ["id,a,b / 1,1,0", "id,b,a / 1,.4,.8"], USUAL),
    "a column each": (FILES, ["word,p / a,.5 / b,.3 / c,.2", "word,q / c,.2 / a,.4 / b,.4"], DOWN),
    "numbered outcomes": (FILES, ["x,p / 1,.5 / 2,.3 / 3,.2", "x,q / 1,.4 / 2,.4 / 3,.2"], DOWN),
    "weighted files": (f"{FILES} --weight-col w", ["y,w / 1,1 / 0,3", "p / .8 / .2"], loss(0.8)),
    "chosen id": (f"{FILES} --id-col file", ["file,y / a,1 / b,0", "file,p / b,.4 / a,.8"], USUAL),
}
COMPARED = {
    "column order": ("compare a.csv b.csv", ["y,a,b / a,.8,.2 / b,.4,.6", "b,y,a / .1,a,.9 / .7,b,.3"]),
    "a file and --pred": ("compare a.csv --pred b.csv", ["y,p / 1,.8 / 0,.4", "p / .9 / .3"]),
    "a solution and --pred": ("compare a.csv --pred b.csv --pred c.csv", ["y / 1 / 0", "p / .8 / .4", "p / .9 / .3"]),
    "row order": ("compare a.csv b.csv", ["id,y,p / 1,1,.8 / 2,0,.4", "id,y,p / 2,0,.3 / 1,1,.9"]),
    "one column and two": ("compare a.csv b.csv", ["y,p / 1,.8 / 0,.4", "y,p1,p0 / 1,.9,.1 / 0,.3,.7"]),
    "two columns and one": ("compare a.csv b.csv", ["y,p1,p0 / 1,.8,.2 / 0,.4,.6", "y,p / 1,.9 / 0,.3"]),
    "opposite labels": ("compare a.csv b.csv", ["y,p_yes / yes,.8 / no,.4", "y,p_no / yes,.1 / no,.7"]),
    "numbered models": ("compare --pred-col model_0 --pred-col model_1", "y,model_0,model_1 / 1,.8,.9 / 0,.4,.3"),
    "globs": ("compare --pred-col 'a_*' --pred-col 'b_*'", "y,a_u,a_v,b_v,b_u / u,.8,.2,.1,.9 / v,.4,.6,.7,.3"),
    "one solution": (
        "compare --true a.csv b.csv c.csv",
        ["u,v / 1,0 / 0,1", "u,v / .8,.2 / .4,.6", "v,u / .1,.9 / .7,.3"],
    ),
    "same rows": ("compare a.csv b.csv --skip-missing", ["y,p / 1,.8 / 1,.5 / 0,.4", "y,p / 1,.9 / 1,NA / 0,.3"]),
}
REFUSED = {
    "logits unannounced": ("xent", "label,a,b / 0,2.1,.3 / 1,-1,.8", "--logits"),
    "a prefix that does not add up": ("xent", "y,p_a,p_b,p_c / a,.5,.5,.2 / b,.5,.5,.2", "adds up to 1.2"),
    "positions that do not add up": ("xent", "y,a,b,c / 0,.5,.5,.2 / 1,.5,.5,.2 / 2,.5,.5,.2", "adds up to 1.2"),
    "q that does not add up": ("xent", "p,q / .5,.4 / .3,.4 / .2,.3", "adds up to 1.1"),
    "counts unannounced": ("xent", "class,p,q / a,5,2 / b,3,2 / c,2,1", "--normalize"),
    "only hard predictions": ("xent", "y_true,y_pred / 1,1 / 0,1", "hard predictions"),
    "one typed number": ("xent --true 1", ".1,.8,.1 / .2,.6,.2", "--label 1"),
    "typed names unknown": ("xent --true ant=.5,fox=.5", "cat,dog / .2,.8", "--classes"),
    "absent positive": ("xent --positive z", "y,p / a,.8 / b,.4", "No row has the label"),
    "negative weight": ("xent --weight-col w", "y,p,w / 1,.8,1 / 0,.4,-1", "line 3"),
    "confidence in a file": (FILES, ["y / 1 / 0", "label,score / 1,.8 / 0,.6"], "confidence"),
    "repeated id": (FILES, ["id,y / 1,1 / 1,0", "id,p / 1,.8 / 1,.4"], "repeated id"),
    "unequal lengths": (FILES, ["y / 1 / 0 / 1", "p / .8 / .4"], "3 rows"),
    "labels disagree": ("compare a.csv b.csv", ["y,p / 1,.8 / 0,.4", "y,p / 1,.8 / 1,.4"], "another label"),
    "one-hot beside a label": ("compare a.csv b.csv", ["y,p / 1,.8 / 0,.4", 'y,p / "[0,1]",.8 / "[1,0]",.4'], "truth"),
}
AMBIGUOUS = {
    "two models": "y,elo,market / 1,.8,.7 / 0,.4,.1",
    "two families": "y,a_u,a_v,b_u,b_v / u,.8,.2,.9,.1 / v,.4,.6,.3,.7",
    "two families by position": "y,a_u,a_v,b_u,b_v / 0,.8,.2,.9,.1 / 1,.4,.6,.3,.7",
    "two truths": "label,target,p / 1,0,.8 / 1,1,.4",
    "unnamed truth": "word,a,b / x,.5,.4 / y,.3,.4 / z,.2,.2",
    "one-hot": "class,p,q / a,0,.1 / b,1,.8 / c,0,.1",
    "one-hot with a usual name": "class,true,pred / a,0,.1 / b,1,.8 / c,0,.1",
    "confidence": "y,pred,score / 1,1,.9 / 0,0,.8 / 1,0,.6",
    "yes before no": "y,Yes,No / 0,.2,.8 / 1,.6,.4",
    "one-based": "y,a,b / 1,.8,.2 / 2,.4,.6",
}


def numbers(outcome):
    assert outcome.code == 0, outcome.err
    return [float(word) for word in outcome.out.split()]


@pytest.mark.parametrize(("command", "table", "expected"), ANSWERED.values(), ids=ANSWERED)
def test_the_one_reading_is_taken(xent, command, table, expected):
    assert numbers(run(xent, f"{command} -q", table)) == pytest.approx([expected], rel=1e-12, abs=0)
    report = run(xent, command, table)
    assert report.code == 0, report.err


@pytest.mark.parametrize(("command", "table"), COMPARED.values(), ids=COMPARED)
def test_models_are_lined_up(xent, command, table):
    assert numbers(run(xent, f"{command} -q", table)) == pytest.approx([USUAL, loss(0.9, 0.7)], rel=1e-12)


def test_compare_takes_every_distribution_beside_p(xent):
    table = lines("class,p,q,r / a,.5,.4,.2 / b,.3,.4,.2 / c,.2,.2,.6")
    assert xent.values("compare", table) == pytest.approx([DOWN, cross([0.5, 0.3, 0.2], [0.2, 0.2, 0.6])])


@pytest.mark.parametrize(("command", "table", "message"), REFUSED.values(), ids=REFUSED)
def test_bad_input_is_refused(xent, command, table, message):
    outcome = run(xent, command, table)
    assert outcome.code == 1, outcome.out
    assert message in outcome.err


@pytest.mark.parametrize("table", AMBIGUOUS.values(), ids=AMBIGUOUS)
def test_each_option_that_a_refusal_offers_works(xent, table):
    assert xent.offers("xent", lines(table))


def test_an_extra_column_that_could_be_a_logit_is_not_guessed(xent):
    offers = xent.offers("xent --logits", lines("y,a,b,age / 0,2,-1,31 / 1,.3,.5,47"))
    assert offers[0] == "--pred-col a,b" and "--pred-col a,b,age" in offers
