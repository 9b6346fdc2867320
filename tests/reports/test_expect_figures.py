"""The figures that --expect prints: the answer, and the value that each explanation gives."""

import numpy as np
import pytest
from report_reading import BIT, as_csv, close, read, shows, typed
from scipy import integrate, special, stats

P, Q = [0.2, 0.7, 0.1], [0.5, 0.2, 0.3]
COINS, SQUASHED = stats.bernoulli.entropy([P, special.expit(P)])
RNG = np.random.default_rng(19)
COUNTS = RNG.integers(1, 60, (25, 3))
ENTROPIES = stats.entropy(COUNTS, axis=1)
CONDITIONAL = np.average(ENTROPIES, weights=COUNTS.sum(axis=1))
Y, CHANCES = RNG.integers(2, size=25), RNG.uniform(0.05, 0.95, 25)
LOSSES = -stats.bernoulli.logpmf(Y, CHANCES)
COUNTED, SCORED = as_csv(**dict(zip("abc", COUNTS.T))), as_csv(y=Y, q=CHANCES)
PAIR, NORMALS = f"{typed(P)} {typed(Q)}", "'normal(1,2)' 'normal(0,3)'"


def normal_kl(mean, sigma, other_mean, other_sigma):
    p, q = stats.norm(mean, sigma), stats.norm(other_mean, other_sigma)
    x = np.linspace(*p.interval(1 - 1e-15), 400)
    return integrate.trapezoid(p.pdf(x) * (p.logpdf(x) - q.logpdf(x)), x)


KL = normal_kl(1, 2, 0, 3)
LOSS = KL + stats.norm(1, 2).entropy()
# The command, its input, the answer, the value from elsewhere, and a word of its explanation.
SLIPS = {
    "swapped": (f"kl {PAIR}", "", stats.entropy(P, Q), stats.entropy(Q, P), "swapped"),
    "summed": ("xent --true-col y --pred-col q", SCORED, LOSSES.mean(), LOSSES.sum(), "sum"),
    "over classes": (f"entropy {typed(P)}", "", stats.entropy(P), stats.entropy(P) / 3, "classes"),
    "sigmoid twice": (f"entropy {typed(P)} --binary", "", COINS.mean(), SQUASHED.mean(), "twice"),
    "plain mean of rows": ("entropy", COUNTED, CONDITIONAL, ENTROPIES.mean(), "plain"),
    "sum of rows": ("entropy", COUNTED, CONDITIONAL, ENTROPIES.sum(), "sum"),
    "plain mean of lists": (f"entropy {' '.join(map(typed, COUNTS))}", "", CONDITIONAL, ENTROPIES.mean(), "plain"),
    "sum of lists": (f"entropy {' '.join(map(typed, COUNTS))}", "", CONDITIONAL, ENTROPIES.sum(), "sum"),
    "variance": (f"kl {NORMALS}", "", KL, normal_kl(1, 2**0.5, 0, 3**0.5), "variance"),
    "mean for rate": ("entropy 'exponential(4)'", "", stats.expon.entropy(0, 1 / 4), stats.expon.entropy(0, 4), "rate"),
    "swapped densities": (f"kl {NORMALS}", "", KL, normal_kl(0, 3, 1, 2), "swapped"),
    "cross-entropy for KL": (f"kl {NORMALS}", "", KL, LOSS, "cross-entropy"),
    "KL for cross-entropy": (f"xent {NORMALS}", "", LOSS, KL, "KL"),
}


@pytest.mark.parametrize(("command", "stdin", "answer", "other", "cause"), SLIPS.values(), ids=SLIPS)
def test_a_miss_shows_both_values(xent, command, stdin, answer, other, cause):
    command, answer, other = f"{command} --bits --expect {other / BIT:.6f}", answer / BIT, other / BIT
    report = read(xent, command, stdin, code=3)
    assert report.saying("does not match") == shows(round(other, 6), answer)
    assert shows(other) in report.all_saying(cause)
    document = xent.json(command, stdin, code=3)
    assert (document["expected"], document["matches"]) == (round(other, 6), False)
    assert close(other) in [each["value"] for each in document["explanations"] if cause in each["name"]]


def test_a_match_shows_the_answer_in_full(xent):
    answer = stats.entropy(P, Q, base=2)
    assert read(xent, f"kl {PAIR} --bits --expect {answer:.2f}").saying("matches") == shows(round(answer, 2), answer)
