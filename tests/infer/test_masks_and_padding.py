"""Whatever in a model's saved output says that some positions are not text."""

import mpmath
import numpy as np
import pytest

LOGS = np.array([[-1.0, -2.0, -7.0], [-3.0, -2.0, -2.0]])
MASK = np.array([[1, 1, 0], [1, 1, 1]])


def losses(logits, ids):
    """Of each token after the first."""
    return [mpmath.log(sum(map(mpmath.exp, row))) - row[token] for row, token in zip(logits.tolist(), ids[1:])]


def perplexity(losses):
    return pytest.approx(float(mpmath.exp(sum(losses) / len(losses))))


@pytest.mark.parametrize("name", ["mask", "loss_mask", "completion_mask"])
def test_a_mask_under_another_name_is_asked_about(xent, name):
    np.savez("out.npz", logprobs=LOGS, **{name: MASK})
    assert xent.offers("perplexity out.npz") == [f"--mask {name}", "--mask none"]
    assert xent.value(f"perplexity out.npz --mask {name}") == perplexity([1, 2, 3, 2, 2])


def test_a_mask_that_leaves_nothing_out_is_not(xent):
    np.savez("out.npz", logprobs=LOGS, mask=np.ones_like(MASK), special_tokens_mask=0 * MASK)
    assert xent.value("perplexity out.npz") == perplexity([1, 2, 7, 3, 2, 2])


def test_two_models_ask_too(xent):
    for seed, name in enumerate(["a.npz", "b.npz"]):
        np.savez(name, logits=np.random.default_rng(seed).normal(size=(2, 3, 5)), mask=MASK)
    assert xent.offers("kl a.npz b.npz --true-logits --logits")[0] == "--mask mask"


def test_a_mask_of_the_loss_keeps_the_first_token_of_the_answer(xent):
    logits, ids = np.random.default_rng(0).normal(size=(4, 6)), [0, 3, 5, 1]
    np.savez("out.npz", logits=[logits], input_ids=[ids], attention_mask=[[1] * 4], loss_mask=[[0, 0, 1, 1]])
    assert xent.offers("perplexity out.npz") == ["--mask loss_mask", "--mask attention_mask"]
    assert xent.value("perplexity out.npz --mask loss_mask") == perplexity(losses(logits, ids)[1:])


def test_lengths_with_no_mask(xent):
    np.savez("out.npz", logprobs=LOGS, lengths=[2, 3])
    assert "may be padded" in xent.refusal("perplexity out.npz")


def test_the_sums_of_sequences_are_not_tokens(xent):
    assert "whole sequences" in xent.refusal("perplexity", "id,logprob,n_tokens\n1,-41.2,22\n2,-60.2,21\n")


@pytest.mark.parametrize(("vocabulary", "run"), [(10, 7), (65, 5), (100, 4), (1000, 3)])
def test_a_run_of_one_token_too_long_for_chance(xent, vocabulary, run):
    ids, logits = [1, 2, 3] + [0] * run, np.random.default_rng(0).normal(size=(3 + run, vocabulary))
    np.savez("out.npz", logits=[logits], input_ids=[ids])
    assert xent.offers("perplexity out.npz")[0] == "--ignore-label 0"
    assert xent.offers("perplexity out.npz --pad 0", code=2) == ["xent perplexity out.npz --ignore-label 0"]
    assert xent.value("perplexity out.npz --ignore-label 0") == perplexity(losses(logits, ids)[:2])
    np.savez("out.npz", logits=[logits[:-1]], input_ids=[ids[:-1]])
    assert xent.value("perplexity out.npz") == perplexity(losses(logits, ids[:-1]))
