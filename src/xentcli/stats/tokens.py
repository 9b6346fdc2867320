"""A language model's tokens, summed by sequence, with the most surprising kept in their context."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from xentcli.core.arrays import Array, largest, run_starts
from xentcli.core.batch import Positions, TextColumn
from xentcli.core.tally import Leaders, Mean, Sums, Tally
from xentcli.read.tokens import APART, Tokens
from xentcli.stats import pictures
from xentcli.stats.one_pass import Scored

KEPT_TOKENS = 20
_BEFORE, _AFTER = 9, 4  # tokens of context


@dataclass(eq=False)
class KeptToken:
    sequence: str
    position: int
    loss: float
    context: list[tuple[str, float]]  # words and their losses; none, if the tokens have no text
    place: int  # its own, in the context
    is_id: bool

    @property
    def word(self) -> str | None:
        return self.context[self.place][0] if self.context else None


@dataclass(eq=False)
class TokenTally(Tally):
    mean: Mean
    sequences: Sums[str] | None = (
        None  # for each: its scored tokens, their loss, and their bytes and a checksum, or NaN
    )
    surprising: Leaders[KeptToken] | None = None
    first: Leaders[KeptToken] | None = None  # in their order
    spread: Array | None = None

    @classmethod
    def of(cls, tokens: Tokens, *, in_detail: bool, with_checksums: bool = False) -> "TokenTally":
        is_scored = ~np.isnan(tokens.losses)
        scored = tokens.losses if is_scored.all() else tokens.losses[is_scored]
        if not in_detail:
            return cls(Mean.of(scored))
        names, pieces = tokens.names(), np.repeat(np.arange(len(tokens.lengths)), tokens.lengths)[is_scored]
        sizes = np.full(len(scored), np.nan) if tokens.sizes is None else tokens.sizes[is_scored]
        checksums = _checksums(tokens)[is_scored] if with_checksums else np.full(len(scored), np.nan)
        sums = np.column_stack(
            [np.bincount(pieces, each, len(names)) for each in (None, scored, sizes, checksums)]
        ).astype(float)
        places = np.flatnonzero(is_scored)
        surprising = [_kept(tokens, names, token) for token in places[largest(scored, KEPT_TOKENS)].tolist()]
        first = [(0.0, _kept(tokens, names, token)) for token in places[:KEPT_TOKENS].tolist()]
        leaders = Leaders(KEPT_TOKENS, [(each.loss, each) for each in surprising])
        return cls(Mean.of(scored), Sums(names, sums), leaders, Leaders(KEPT_TOKENS, first), pictures.spread_of(scored))

    def by_sequence(self) -> tuple[list[str], Array]:
        """Those with any scored token."""
        assert self.sequences is not None
        kept = self.sequences.sums[:, 0] > 0
        return [
            key.partition(APART)[0] for key, is_kept in zip(self.sequences.position, kept) if is_kept
        ], self.sequences.sums[kept]


def _checksums(tokens: Tokens) -> Array:
    """Below 0 for ids, which say nothing against another file's words."""
    if tokens.words is None:
        return np.full(len(tokens.losses), np.nan)
    words = TextColumn.of(list(tokens.words))
    sums = np.array([1 + zlib.crc32(word.encode(errors="replace")) % 1_000_000 for word in words.names], float)
    checksums: Array = sums[words.codes] * (-1 if tokens.are_ids else 1)
    return checksums


def _kept(tokens: Tokens, names: Sequence[str], token: int) -> KeptToken:
    piece, place = tokens.locate(token)
    first, end = token - min(place, _BEFORE), token + min(int(tokens.lengths[piece]) - place, _AFTER + 1)
    words = tokens.words
    context = [] if words is None else [(words[each], float(tokens.losses[each])) for each in range(first, end)]
    position = place + 1 if tokens.positions is None else int(tokens.positions[token])
    return KeptToken(
        names[piece].partition(APART)[0], position, float(tokens.losses[token]), context, token - first, tokens.are_ids
    )


def tokens_of(scored: Scored) -> Tokens:
    """Rows of whole distributions, as the tokens that they were scored on."""
    batch, table = scored.batch, scored.dataset.table
    sequences = TextColumn(np.zeros(batch.rows, np.intp), [table.name]) if batch.clusters is None else batch.clusters
    starts, places = run_starts(sequences.codes), list(table.places(batch.lines).values())[-1]
    assert not isinstance(places, TextColumn)
    classes = scored.dataset.classes
    words = TextColumn(batch.truth.mode, classes).tolist()
    positions, lengths = places + scored.dataset.plan.shift, np.diff(starts, append=batch.rows)
    return Tokens(
        scored.values[0], lengths, sequences[starts].tolist, words, None, positions, isinstance(classes, Positions)
    )
