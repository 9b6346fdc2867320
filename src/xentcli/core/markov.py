"""The stationary distribution of a Markov chain, in fractions or in floats."""

import numpy as np

from xentcli.core.arrays import Array
from xentcli.errors import XentError

MAX_STATES = 1000


def stationary(transitions: Array) -> Array:
    """Each row is the distribution of the next state."""
    recurrent = _reached_from_everywhere(transitions > 0)
    if not len(recurrent):
        problem = "The chain has parts that never reach each other, so it has no single stationary distribution."
        raise XentError(problem, "Give the distribution of the present state in its place.")
    # Grassmann, Taksar and Heyman's elimination, which never subtracts and so loses no digits.
    chain = transitions[np.ix_(recurrent, recurrent)]
    for state in range(len(chain) - 1, 0, -1):
        chain[:state, state] /= chain[state, :state].sum()
        chain[:state, :state] += np.outer(chain[:state, state], chain[state, :state])
    weights = chain[0] * 0 + 1
    for state in range(1, len(chain)):
        weights[state] = weights[:state] @ chain[:state, state]
    shares: Array = transitions[0] * 0
    shares[recurrent] = weights / weights.sum()
    return shares


def _reached_from_everywhere(steps: Array) -> Array:
    reaches = (steps | np.eye(len(steps), dtype=bool)).astype(np.float32)
    for _ in range(len(steps).bit_length()):
        reaches = np.minimum(reaches @ reaches, 1)
    return np.flatnonzero(reaches.all(axis=0))
