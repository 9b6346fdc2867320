"""A Huffman code, in its canonical form: shorter words first, and then in the order of the outcomes."""

from collections import deque
from collections.abc import Sequence
from fractions import Fraction

MAX_OUTCOMES = 1_000_000


def code_words(weights: Sequence[float | Fraction]) -> list[str | None]:
    """None for an outcome that never happens. A certain one needs no bits, so its word is empty."""
    lengths = _lengths(weights)
    words: list[str | None] = [None] * len(weights)
    code, previous = -1, 0
    for outcome in sorted(lengths, key=lambda each: (lengths[each], each)):
        code, previous = (code + 1) << (lengths[outcome] - previous), lengths[outcome]
        words[outcome] = f"{code:0{previous}b}" if previous else ""
    return words


def _lengths(weights: Sequence[float | Fraction]) -> dict[int, int]:
    """Join the two lightest until one is left. In a tie an outcome goes first, which keeps the lengths close."""
    possible = [outcome for outcome, weight in enumerate(weights) if weight]
    nodes, parents = list(weights), dict[int, int]()
    leaves, joined = deque(sorted(possible, key=lambda each: (nodes[each], -each))), deque[int]()

    def lightest() -> int:
        return (leaves if leaves and not (joined and nodes[joined[0]] < nodes[leaves[0]]) else joined).popleft()

    while len(leaves) + len(joined) > 1:
        first, second = lightest(), lightest()
        parents[first] = parents[second] = len(nodes)
        joined.append(len(nodes))
        nodes.append(nodes[first] + nodes[second])
    depths = [0] * len(nodes)
    for node in reversed(parents):
        depths[node] = depths[parents[node]] + 1
    return {outcome: depths[outcome] for outcome in possible}
