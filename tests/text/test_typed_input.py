"""Numbers and lists as people type and paste them."""

import mpmath
import pytest


def entropy(*weights):
    shares = [mpmath.mpf(weight) / sum(weights) for weight in weights]
    return float(-sum(share * mpmath.log(share) for share in shares))


def loss(*probabilities):
    return float(-sum(map(mpmath.log, probabilities)) / len(probabilities))


@pytest.mark.parametrize(
    "text",
    [
        "0.25, 0.75",
        "[0.25 0.75]",
        "[ 0.25, 0.75 ]",
        "c(a = 0.25, b = 0.75)",
        "【０.２５，0.75，】",
        "25% 3/4",
        "0.25;0.75",
        "[1] 0.25 0.75",
        "'[1] 0.25 0.75'",
        "a = 1 b = 3",
        "'hot dog=1' 'ice cream=3'",
        "\"Counter({'a': 1, 'b': 3})\"",
        "'[np.float64(0.25), np.float64(0.75)]'",
        "\"tensor([0.25, 0.75], device='cuda:0', grad_fn=<SoftmaxBackward0>)\"",
        "'array([0.25, 0.75], dtype=float32)'",
        "0.25",
    ],
)
def test_a_pasted_list_is_one_distribution(xent, text):
    assert xent.value(f"entropy {text}") == pytest.approx(entropy(1, 3))


@pytest.mark.parametrize("text", ["1,3 2,2", "[1 3] [2 2]", "[[1,3],[2,2]]", "'[1 3; 2 2]'", "1, 3 2, 2", "0.25 1,1"])
def test_several_lists_are_several_distributions(xent, text):
    assert xent.values(f"entropy {text}") == pytest.approx([entropy(1, 3), entropy(1, 1)])


@pytest.mark.parametrize("text", ["0,25 0,75", "'0,25;0,75'", "'0,25; 0,75'", "[0,25 0,75]", "25,5% 74,5%"])
def test_decimal_commas_are_refused(xent, text):
    assert "decimal commas" in xent.refusal(f"entropy {text}")


@pytest.mark.parametrize(
    "arguments",
    [
        "--label 1 0 --pred [[.2,.8],[.6,.4]]",
        "--label b,a --classes a,b --pred [[.2,.8],[.6,.4]]",
        "--label 'tensor([1, -100, 0])' --ignore-label -100 --pred [[.2,.8],[.5,.5],[.6,.4]]",
        "--binary --label 1,-100,0 --ignore-label -100 --pred .8,.5,.4",
        "--binary --label spam,ham --positive spam --pred .8,.4",
        "--binary --true 1,0 --pred [[.8],[.4]]",
        "--binary --true a=1,b=0 --pred b=.4,a=.8",
        "--binary --true [[1,0],[0,1]] --pred [[.8,.4],[.2,.6]]",
        "--true [[1],[0]] --pred [[.8],[.4]]",
        "--true 0,1 --pred .2,.8 .4,.6",
        "--label 1 0 [[.2,.8],[.6,.4]]",
        "--label \"['b' 'a']\" --classes a,b --pred [[.2,.8],[.6,.4]]",
        "--label cat,dog --pred [[cat=.8],[cat=.4]]",
    ],
)
def test_batches(xent, arguments):
    assert xent.value(f"xent {arguments}") == pytest.approx(loss(0.8, 0.6))
    assert "0.3670" in xent.text(f"xent {arguments}")


def test_two_lists_of_logits_are_not_run_together(xent):
    expected = [float(mpmath.log1p(mpmath.exp(gap))) for gap in (-1, 2)]
    assert xent.values("compare --true 0,1 --logits --pred 1,2 5,3") == pytest.approx(expected)


def test_counts_too_large_to_weigh_are_refused(xent):
    assert "too large" in xent.refusal("entropy 1e9999,1 1,1")


def test_one_logit_is_a_yes_no_event(xent):
    assert xent.value("selfinfo --logits 0.4") == pytest.approx(float(mpmath.log1p(mpmath.exp(-0.4))))


def test_padding_within_a_batch_is_stated(xent):
    assert "padded" in xent.text("xent --label 0,2 --pred [[.5,.5],[.2,.3,.5]]")


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("--true 0,1,0 --logits --pred 1,2", 1, "never padded"),
        ("--binary --true a=1,b=0 --pred a=.8,c=.4", 1, "same names"),
        ("--binary --true 1,0,1 --pred .8,.4", 1, "same number"),
        ("--binary --label a,b --positive c --pred .8,.4", 1, "No row has the label"),
        ("--label 1,0 --pred .8,.2", 1, "--binary"),
        ("--label cat --pred .8,.2", 1, "--classes"),
        ("--true 0,1 --pred 0.82", 1, "one number"),
        ("--true 0,1 --true 1,0 --pred .5,.5", 2, "twice"),
        ("--true 0,1 --pred .5,.5 --by fold", 2, "typed"),
        ("--true 0,1 --pred", 2, "needs a value"),
    ],
)
def test_refusals(xent, arguments, code, message):
    assert message in xent.refusal(f"xent {arguments}", code=code)
