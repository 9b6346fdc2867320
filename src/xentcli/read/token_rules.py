"""Which of a sequence's log-probabilities are scored: not padding, a masked one, or a first token that has none."""

from dataclasses import dataclass

import numpy as np

from xentcli.core import rules
from xentcli.core.arrays import Array
from xentcli.core.batch import Adjustments
from xentcli.core.conventions import Conventions
from xentcli.errors import BadValue, Fix, XentError

NOT_KNOWN = -9999  # as OpenAI's API and vLLM mark a log-probability
_ROUNDING = 1e-6  # servers give a certain token a log just above 0


@dataclass(frozen=True, kw_only=True)
class TokenRules:
    are_probabilities: bool = False
    pad: float | None = None
    pads_on_the_left: bool = False
    skip_missing: bool = False

    def losses(self, values: Array, lengths: Array, is_masked: Array | None = None) -> tuple[Array, Adjustments]:
        """Each token's, with NaN for those left out. A BadValue's row is the token's place among all."""
        adjustments, is_out = Adjustments(), np.zeros(len(values), bool)
        if is_masked is not None:
            adjustments.masked, is_out = int(is_masked.sum()), is_masked.copy()
        if self.pad is not None:
            is_padding = self._padding(values, lengths) & ~is_out
            adjustments.padding = int(is_padding.sum())
            is_out |= is_padding
        if not values.min(initial=0) > NOT_KNOWN:  # some are NaN, or marked as not known
            is_null = np.isnan(values) & ~is_out
            firsts = _first_kept(~is_out, lengths)
            adjustments.first_tokens = int(is_null[firsts].sum())
            is_out[firsts] |= is_null[firsts]
            is_missing = (is_null | (values == NOT_KNOWN)) & ~is_out
            if is_missing.any() and not self.skip_missing:
                token = int(is_missing.argmax())
                problem = (
                    "is missing."
                    if is_null[token]
                    else f"is {NOT_KNOWN}, the API's mark for a log-probability that is not known."
                )
                raise BadValue(token, None, problem, fixes=[Fix("leave such tokens out", {"skip_missing": True})])
            adjustments.missing_tokens = int(is_missing.sum())
            is_out |= is_missing
        if not len(values):
            return values, adjustments
        kept = np.where(is_out, float(self.are_probabilities), values) if is_out.any() else values
        if not self.are_probabilities and 0 < kept.max() <= _ROUNDING:
            kept = np.minimum(kept, 0)
        try:
            losses = (
                0.0
                - rules.event_logs(
                    kept[:, None], Conventions(scale="probabilities" if self.are_probabilities else "logprobs")
                )[:, 0]
            )
        except BadValue as bad:
            raise BadValue(bad.row, None, bad.problem) from None
        losses[is_out] = np.nan
        return losses, adjustments

    def _padding(self, values: Array, lengths: Array) -> Array:
        """The run of that value at the end of each sequence."""
        is_other = ~np.isnan(values) if self.pad != self.pad else values != self.pad
        others = np.concatenate(([0], np.cumsum(is_other)))
        ends = np.cumsum(lengths)
        if self.pads_on_the_left:
            return np.equal(others[1:], np.repeat(others[ends - lengths], lengths))  # type: ignore[no-any-return]
        return np.equal(others[:-1], np.repeat(others[ends], lengths))  # type: ignore[no-any-return]


def _first_kept(is_kept: Array, lengths: Array) -> Array:
    """The first token of each sequence that is not masked or padding."""
    starts = (np.cumsum(lengths) - lengths)[lengths > 0]
    if is_kept.all():
        first_kept: Array = starts
        return first_kept
    kept = np.flatnonzero(is_kept)
    places = np.searchsorted(kept, starts)
    found: Array = kept[places[places < len(kept)]]
    return found


def refuse_whole_distributions(values: Array, lengths: Array, name: str) -> None:
    if len(lengths) and lengths.min() == lengths.max() >= 5 and values.size > 10:
        totals = np.exp(values.reshape(len(lengths), -1)[:100]).sum(axis=1)
        if (abs(totals - 1) < 0.005).all():
            problem = f"Each row of {name} is a whole distribution, and not the log-probabilities of a text's tokens."
            raise XentError(problem, "Score it against the ids of the tokens that came.")
