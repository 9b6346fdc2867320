"""Huffman codes, the finite families, and the working that a marker wants."""

import heapq
import itertools

import numpy as np
import pytest
from report_reading import BIT, bars, cells, close, panels, points, read, shows, typed
from scipy import special, stats

import xentcli


def least_mean_length(p):
    """The sum of the weights of a Huffman tree's inner nodes."""
    heap, total = sorted(p[p > 0]), 0
    while len(heap) > 1:
        total += (joined := heapq.heappop(heap) + heapq.heappop(heap))
        heapq.heappush(heap, joined)
    return total


@pytest.mark.parametrize("seed", range(8))
def test_a_code_is_free_of_prefixes_and_as_short_as_can_be(xent, seed):
    counts = np.append(np.random.default_rng(seed).integers(0, 30, 2 + 2 * seed), 3)
    p, command = counts / counts.sum(), f"entropy {typed(counts)} --code"
    found, report = xent.json(command), read(xent, command)
    words, mean, bits = list(found["code"].values()), least_mean_length(p), stats.entropy(p) / BIT
    lengths = np.array([len(word or "") for word in words])
    assert [word is None for word in words] == list(p == 0)
    assert not any(one.startswith(other) for one, other in itertools.permutations(filter(None, words), 2))
    assert [found["code_length"], p @ lengths] == close([mean, mean])
    assert report.table("word")["p·length"] == cells(p * lengths) and report.answers[-1] == shows(mean)
    assert report.saying("efficiency") == shows(mean - bits, bits / mean)


def test_a_code_for_text_a_row_of_a_file_and_a_certainty(xent):
    assert xent.json("entropy --text aaaabbcd --code")["code"] == {"a": "0", "b": "10", "c": "110", "d": "111"}
    assert xent.json("entropy --code", "a,b,c\n.5,.25,.25\n")["code_length"] == 1.5
    assert xent.json("entropy 1,0 --code")["code_length"] == 0
    assert "one distribution" in xent.refusal("entropy 1,2 3,4 --code", code=2)


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("entropy 'uniform(6)'", np.log(6)),
        ("entropy 'uniform(2^17)'", np.log(2**17)),
        ("entropy 'bernoulli(1/3)'", stats.bernoulli(1 / 3).entropy()),
        ("entropy 'binomial(200, 0.3)'", stats.binom(200, 0.3).entropy()),
        ("kl --true 'bernoulli(0.2)' --pred 0.5,0.5", stats.entropy([0.8, 0.2], [0.5, 0.5])),
        ("xent --label 2 --pred 'binomial(3,0.5)'", -np.log(3 / 8)),
        ("entropy 2^-1 2**-2 1/2^3 '2^{-3}'", 1.75 * BIT),
        ("selfinfo 10^-400", 400 * np.log(10)),
    ],
)
def test_families_and_powers(xent, command, expected):
    assert xent.value(command) == close(expected)


@pytest.mark.parametrize(
    "text", ["uniform(2.5)", "bernoulli(2)", "binomial(3)", "binomial(1e9,.5)", "uniform(1e9)", "9^99999999"]
)
def test_what_is_no_family(xent, text):
    assert xent.refusal(f"entropy '{text}'")


@pytest.mark.parametrize(
    ("command", "steps"),
    [
        ("entropy 0.7 0.3", "H(P) = −0.7·ln 0.7 − 0.3·ln 0.3 = 0.6109 nats"),
        ("entropy 1/2 1/4 1/4 --bits", "− (1/4)·log₂(1/4) = 3/2 bits"),
        ("entropy 'uniform(6)'", "H(P) = −6·(1/6)·ln(1/6) = ln 6"),
        ("xent 1,0 0.8,0.2", "H(P,Q) = −ln 0.8 = 0.2231 nats"),
        ("kl 0.7,0.3 0.4,0.6", "0.7·ln(0.7/0.4) + 0.3·ln(0.3/0.6) = 0.1838 nats"),
    ],
)
def test_the_substitution(xent, command, steps):
    assert steps in read(xent, command).answer


def test_a_small_batch_leads_with_its_working(xent):
    text = xent.text("xent --label 1,0 --pred '[[.2,.8],[.6,.4]]'")
    assert text.index("−ln 0.8") < text.index("Mean loss") < text.index("Baseline")


def test_the_picture_of_kl_has_its_terms(xent):
    terms, (_, panel) = special.rel_entr([0.7, 0.3], [0.4, 0.6]), panels(xent, "kl 0.7,0.3 0.4,0.6")
    assert bars(panel)[0] == close(terms) and panel.title == shows(terms.sum())


def test_the_picture_of_the_slopes(xent):
    losses, slopes = panels(xent, "compare --true 0 --pred 0.82 --gradient")
    q = special.expit(losses.lines[0].x)
    assert [each.y for each in losses.lines] == close([-np.log1p(-q), q * q / 2])
    assert [each.y for each in slopes.lines] == close([q, q * q * (1 - q)])
    assert points(slopes) == close([[special.logit(0.82)] * 2, [0.82, 0.82**2 * 0.18]])


def test_jensen_shannon_from_python():
    p, q = np.random.default_rng(0).dirichlet(np.ones(5), (2, 4))
    assert xentcli.jensen_shannon(p, q) == close(
        (stats.entropy(p, p + q, axis=1) + stats.entropy(q, p + q, axis=1)) / 2
    )
