"""Numbers as they are written in homework, and habits carried over from libraries."""

import mpmath
import pytest

QUARTER = float(-mpmath.log(0.25) / 4 - 3 * mpmath.log(0.75) / 4)


@pytest.mark.parametrize(
    "typed",
    [
        "'p = [0.25, 0.75]'",
        "'P=(1/4,3/4)'",
        "'P(A)=0.25' 'P(B)=0.75'",
        r"'\frac{1}{4},\frac{3}{4}'",
        "¼ ¾",
        "'0.25，0.75。'",
        "1 / 4 3 / 4",
        "'{0: 0.25, 1: 0.75}'",
        "'<tf.Tensor: shape=(2,), dtype=float32, numpy=array([0.25, 0.75], dtype=float32)>'",
    ],
)
def test_written_forms(xent, typed):
    assert xent.value(f"entropy {typed}") == pytest.approx(QUARTER, rel=1e-14)


@pytest.mark.parametrize(
    ("command", "stdin", "advice"),
    [
        ("entropy 9:5", "", "Write 9,5"),
        ("kl 1:1 3:1", "", "ratio"),
        ("selfinfo 1/1,000", "", "thousands"),
        ("selfinfo 1/1,000,000", "", "Write 1000000"),
        ("xent --true 0,1,2 --pred [[.8,.1,.1],[.1,.8,.1],[.1,.1,.8]]", "", "--label 0,1,2"),
        ("xent --true 0,1,0 --pred [[.9,.1],[.2,.8],[.3,.7]]", "", "--label 0,1,0"),
        ("xent --true 2,0 --logits", "1.5,2,3\n1,0,-1\n", "--label 2,0"),
        ("xent --true cat --pred cat=0.7,dog=0.3", "", "--label"),
        ("entropy yes yes no", "", "--observed"),
        ("entropy --col play", "sky,play\nsun,yes\nrain,no\nsun,no\n", "--observed"),
    ],
)
def test_refusals_lead_somewhere(xent, command, stdin, advice):
    assert advice in xent.refusal(command, stdin)


def test_other_names_for_cross_entropy_point_to_it(xent):
    assert "xent xent" in xent.refusal("crossentropy 0,1 0.2,0.8", code=2)


@pytest.mark.parametrize(("value", "code"), [("'tensor(0.6109)'", 0), ("-0.8813", 3)])
def test_expect_takes_pasted_values_and_two_slips_at_once(xent, value, code):
    document = xent.json(f"entropy 0.7 0.3 --expect {value}", code=code)
    assert document["matches"] or "minus sign; and in bits" in document["explanations"][0]["name"]
