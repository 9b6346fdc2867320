"""Tables for entropy, selfinfo and softmax, and the observations that entropy counts."""

import mpmath
import pytest
from small_tables import lines


def entropy(*weights):
    shares = [mpmath.mpf(weight) / sum(weights) for weight in weights]
    return float(-sum(share * mpmath.log(share) for share in shares))


ROWS, ONE = [entropy(1, 3), entropy(2, 3)], [entropy(1, 1, 2)]


@pytest.mark.parametrize(
    ("command", "table", "expected"),
    [
        ("entropy", "id,label,cat,dog / 7,1,.25,.75 / 8,0,.4,.6", ROWS),
        ("entropy", "predict,p0,p1,fold / 1,.25,.75,0 / 1,.4,.6,1", ROWS),
        ("entropy", "name,x,y / a,1,3 / b,2,3", ROWS),
        ("entropy", "yes,no / 3,1 / 3,2", ROWS),
        ("entropy", 'text,probs / a,"[.25,.75]" / b,"[.4,.6]"', ROWS),
        ("entropy --binary", "y,p / 1,.25 / 0,.4", ROWS),
        ("entropy --columns", "word,a,b / x,1,2 / y,3,3", ROWS),
        ("entropy --col 'p_*'", "n,p_a,p_b / 1,.25,.75 / 2,.4,.6", ROWS),
        ("entropy --skip-missing", "a,b / .25,.75 / NA,.5 / .4,.6", ROWS),
        ("entropy", "x,p / 1,.25 / 2,.25 / 3,.5", ONE),
        ("entropy", "face,count / 1,10 / 2,10 / 3,20", ONE),
        ("entropy", "word,count,share / a,1,.25 / b,1,.25 / c,2,.5", ONE),
        ("entropy", "label,count / 0,10 / 1,10 / 2,20", ONE),
        ("entropy", "a,1 / b,1 / c,2", ONE),
        ("entropy --observed", "a / b / c / c", ONE),
        ("entropy --observed --header", "food / a / b / c / c", ONE),
        ("entropy --observed --col x", "x / 1 / 1.0 / 2 / 3", ONE),
        ("entropy --observed --col x,z", "x,z / a,u / a,v / b,u / b,u", ONE),
        ("entropy --observed --col x --weight-col n", "x,n / a,1 / b,1 / c,2", ONE),
        ("entropy --observed --col x --skip-missing", "x,z / 1,a / NA,a / 2,a / 3,a / 3,a", ONE),
        ("entropy --observed --col 0", "0,1 / 5,1 / 6,1 / 7,1 / 7,1", ONE),
        ("entropy --text 'ab  '", "", ONE),
        ("entropy --bytes", "aba", ONE),
        ("selfinfo --logprobs", "position,token,token_id,logprob / 0,a,11,-1 / 1,b,12,-2", [1, 2]),
        ("selfinfo --bits", "event,n,p / a,3,.5 / b,4,.25", [1, 2]),
        ("softmax", "class,logit / a,3 / b,3", [0.5, 0.5]),
        ("softmax", "id,label,z0,z1,age / 1,0,3,3,40", [0.5, 0.5]),
    ],
)
def test_the_one_reading_is_taken(xent, command, table, expected):
    assert xent.values(command, lines(table)) == pytest.approx(expected)
    assert xent.text(command, lines(table))


@pytest.mark.parametrize(
    "table",
    [
        "x / 1 / 2 / 2",
        "id,target / 1,0 / 2,1 / 3,1",
        "age,n,yes,no / a,5,2,3 / b,5,3,2",
        "class,a,b / x,.5,.4 / y,.3,.4 / z,.2,.2",
        "0,1 / 3,4 / 5,6",
    ],
)
def test_each_option_that_a_refusal_offers_works(xent, table):
    assert xent.offers("entropy", lines(table))


def test_observed_does_not_guess_at_a_default_header(xent):
    assert "--no-header" in xent.refusal("entropy --observed --col 1", lines("0,1 / 1,0 / 1,1"))


def test_zero_has_no_sign(xent):
    assert xent.value("entropy --observed --col v", "v,k\n0.0,a\n-0.0,a\n") == 0
