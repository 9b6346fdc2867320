"""The log-probabilities that a language model gave its tokens, a block at a time, in sequences of any length."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np

from xentcli.core.arrays import Array, lazy, run_starts
from xentcli.core.batch import Adjustments, TextColumn
from xentcli.core.counts import joined
from xentcli.errors import Fix, XentError, located
from xentcli.parallel import ordered_map
from xentcli.read.options import NONE
from xentcli.read.padding import Padding
from xentcli.read.plan import Selection
from xentcli.read.sequences import masked, sequence_names
from xentcli.read.token_rules import TokenRules
from xentcli.tables.table import Block, Pending
from xentcli.text.names import quoted

Result = TypeVar("Result")
APART = "\x1f"  # after a sequence's name, and before what keeps it apart from others of that name
_IDS_CHECKED = 1000  # of each block
_CUT_CHARACTER = "\ufffd"  # stands for a part of one, of any size
_VOCABULARY_SPELLING = re.compile(r"[ĠĊ▁]|token_id:|##\w")


@dataclass(eq=False)
class Tokens:
    """Some tokens, in pieces that are each a sequence or a part of one."""

    losses: Array  # NaN for those that are left out
    lengths: Array  # of each piece
    names: Callable[[], Sequence[str]]  # of each piece
    words: Sequence[str] | None = None
    sizes: Array | None = None  # in bytes
    positions: Array | None = None  # in their sequences, where those are not the places in their pieces
    are_ids: bool = False  # the words are numbers in a vocabulary

    @lazy
    def starts(self) -> Array:
        starts: Array = np.cumsum(self.lengths) - self.lengths
        return starts

    def locate(self, token: int) -> tuple[int, int]:
        """Its piece, and its place there."""
        piece = int(np.searchsorted(self.starts, token, "right")) - 1
        return piece, token - int(self.starts[piece])


@dataclass(frozen=True, kw_only=True)
class TokenPlan:
    logs: Selection
    rules: TokenRules
    asks_about_padding: bool
    words: int | None = None  # each of these is a column
    ids: Sequence[int] = ()
    merges_ids: bool = False  # rows with one id are one sequence
    mask: Selection | None = None

    @property
    def has_a_row_each(self) -> bool:
        """Whether a row is a sequence, and not a token."""
        return not self.logs.is_one_column


class TokenReader:
    def __init__(self, plan: TokenPlan, *, with_words: bool) -> None:
        self.plan, self.preview, self.table = plan, plan.logs.preview, plan.logs.preview.table
        self.words = plan.words if with_words else None
        self.adjustments, self.part_of = Adjustments(), dict[str, int]()
        self.outer_mask = None if plan.mask is None or plan.mask.preview is self.preview else _whole_mask(plan.mask)

    def map(self, work: Callable[[Tokens], Result], *, again: bool = False) -> Iterator[Result]:
        """Do some work on each block, in threads. `again` leaves the table to be read once more."""
        plan = self.plan
        wanted = [*plan.logs.positions, *plan.ids, *([] if self.words is None else [self.words])]
        wanted += plan.mask.positions if plan.mask and plan.mask.preview is self.preview else ()
        return self._mapped(work, self.table.reread() if again else self.table.blocks(wanted), is_whole=True)

    def rehearse(self) -> None:
        blocks = [partial(lambda ready: ready, block) for block in self.preview.blocks]
        for _ in self._mapped(
            lambda _: None, blocks if self.preview.complete else blocks[:1], is_whole=self.preview.complete
        ):
            pass

    def _mapped(
        self, work: Callable[[Tokens], Result], blocks: Iterable[Pending], *, is_whole: bool
    ) -> Iterator[Result]:
        def run(job: tuple[Block, int]) -> tuple[Adjustments, Padding, list[Result]]:
            tokens, adjustments, padding = self._tokens(*job)
            return adjustments, padding, [work(tokens)]

        def parsed(pending: Pending) -> tuple[Adjustments, Padding, list[Result]]:
            block = pending()
            return run((block, 0)) if block.rows else (Adjustments(), Padding(), [])

        padding = Padding()
        results = (
            ordered_map(parsed, blocks)
            if self.outer_mask is None
            else map(run, self._with_offsets(blocks, is_whole=is_whole))
        )
        for adjustments, own_padding, own in results:
            self.adjustments += adjustments
            padding += own_padding
            yield from own
        if is_whole and self.plan.asks_about_padding:
            padding.refuse_if_likely(self.table.name)

    def _with_offsets(self, blocks: Iterable[Pending], *, is_whole: bool) -> Iterator[tuple[Block, int]]:
        """Each block with the number of tokens before it, by which a mask in another file is matched."""
        assert self.outer_mask is not None and self.plan.mask is not None
        done = 0
        for block in filter(lambda block: block.rows, (pending() for pending in blocks)):
            if (done := done + (count := len(_flat(self.plan.logs, block)[0]))) > len(self.outer_mask):
                break
            yield block, done - count
        if done > len(self.outer_mask) or (is_whole and done < len(self.outer_mask)):
            raise XentError(
                f"{self.plan.mask.described()} has {len(self.outer_mask):,} values, and not one for each token."
            )

    def _tokens(self, block: Block, offset: int) -> tuple[Tokens, Adjustments, Padding]:
        plan, (values, lengths) = self.plan, _flat(self.plan.logs, block)
        is_masked = self._mask(block, lengths, offset)
        if plan.has_a_row_each:
            names: Callable[[], Sequence[str]] = partial(self._row_names, block)
        else:
            ids = (
                joined([block.texts(each) for each in plan.ids], ", ")
                if plan.ids
                else sequence_names(self.table, block)
            )
            lengths = np.diff(starts := run_starts(ids.codes), append=block.rows)
            names = ids[starts].tolist
        tokens = Tokens(values, lengths, names, positions=None if plan.has_a_row_each else self._positions(block))

        def place(token: int, _: int | None) -> str:
            if not plan.has_a_row_each:
                return self.table.place(block.lines[token], plan.logs.positions[0])
            piece, position = tokens.locate(token)
            return f"{self.table.place(block.lines[piece])}, token {position + 1}"

        with located(place):
            tokens.losses, adjustments = plan.rules.losses(values, lengths, is_masked)
        if self.words is not None:
            self._add_words(tokens, block, self.words)
        if (
            self.table.has_parts
            and plan.has_a_row_each
            and plan.ids
            and not (plan.merges_ids or self.table.holds_responses)
        ):
            self._refuse_shared_ids(block)
        if not plan.asks_about_padding:
            return tokens, adjustments, Padding()
        return tokens, adjustments, Padding.of(values, lengths, is_rectangle=self.table.holds_arrays)

    def _refuse_shared_ids(self, block: Block) -> None:
        names = block.names(self.plan.ids[0])[: _IDS_CHECKED * (len(self.part_of) < 100 * _IDS_CHECKED)].tolist()
        for name, part, line in zip(names, self.table.parts(block.lines).tolist(), block.lines):
            if self.part_of.setdefault(name, part) != part:
                problem = (
                    f"{self.table.place(line)} has the id {quoted(name)}, as another file does, so these look "
                    "like two models."
                )
                raise XentError(
                    problem, "To rank them, use xent compare.", [Fix("they are parts of one text", {"id_col": NONE})]
                )

    def _positions(self, block: Block) -> Array:
        places = list(self.table.places(block.lines).values())[-1]
        assert not isinstance(places, TextColumn)
        return places

    def _row_names(self, block: Block) -> list[str]:
        plan, lines = self.plan, block.lines.tolist()
        if not plan.ids:
            return [self.table.place(line).removeprefix(f"{self.table.name}, ") for line in lines]
        names = joined([block.texts(each) for each in plan.ids], ", ").tolist()
        merges = block.sequence_parts() | plan.merges_ids
        return [
            name if merges[row] else f"{name}{APART}{line}.{row}" for row, (name, line) in enumerate(zip(names, lines))
        ]

    def _mask(self, block: Block, lengths: Array, offset: int) -> Array | None:
        if (mask := self.plan.mask) is None:
            return None
        if self.outer_mask is not None:
            return self.outer_mask[offset : offset + lengths.sum()]
        values, own = _flat(mask, block)
        if mask.is_one_column:
            values = np.repeat(values, lengths)
        elif (own != lengths).any():
            row = int((own != lengths).argmax())
            problem = (
                f"{self.table.place(block.lines[row])} has {lengths[row]} log-probabilities, but a mask of {own[row]}."
            )
            raise XentError(problem, "Cut the mask as they were cut.", [Fix("use no mask", {"mask": NONE})])
        with located(lambda *_: self.table.name):
            return masked(values, mask)

    def _add_words(self, tokens: Tokens, block: Block, column: int) -> None:
        if self.plan.has_a_row_each:
            words, lengths = block.word_lists(column)
            if (lengths == tokens.lengths + 1).all():  # the first token has no log-probability
                words = TextColumn(np.delete(np.arange(len(words)), np.cumsum(lengths) - lengths), words).tolist()
            elif (lengths != tokens.lengths).any():
                return
        else:
            words = block.verbatim(column)
        first = [words[place] for place in range(min(len(words), 200))]
        tokens.words, tokens.are_ids = (
            words,
            self.preview.keys[column] == "input_ids" or (len(first) > 5 and all(map(str.isdigit, first))),
        )
        given = block.token_sizes()
        if given is not None and not np.isnan(given).any():
            tokens.sizes = given
        elif any(first) and not tokens.are_ids and not any(map(_VOCABULARY_SPELLING.match, first)):
            sizes = np.array(list(map(_size, words)), float) if isinstance(words, list) else _sizes_by_arrow(words)
            tokens.sizes = sizes if given is None else np.where(np.isnan(given), sizes, given)


def _size(word: str) -> float:
    """The completions API writes a part of a character as bytes:\\xe2\\x80."""
    if word.startswith("bytes:") and "\\x" in word:
        return len(re.sub(r"\\x..", "x", word.removeprefix("bytes:")))
    return np.nan if _CUT_CHARACTER in word else len(word.encode(errors="replace"))


def _sizes_by_arrow(words: Sequence[str]) -> Array:
    from xentcli.tables import arrow

    strings = arrow.from_texts(words)
    is_cut = arrow.to_floats(
        arrow.compute("match_substring", strings, options=("MatchSubstringOptions", _CUT_CHARACTER))
    )
    return np.where(is_cut, np.nan, arrow.to_floats(arrow.compute("binary_length", strings)))


def _flat(columns: Selection, block: Block) -> tuple[Array, Array]:
    """All the numbers in these columns, and how many each row has."""
    preview, first = columns.preview, columns.positions[0]
    with located(lambda row, column: preview.table.place(block.lines[row], column)):
        if preview.kinds[first] == "list":
            return block.lists(first)
        return block.numbers(columns.positions).astype(float).ravel(), np.full(block.rows, len(columns.positions))


def _whole_mask(mask: Selection) -> Array:
    with located(lambda *_: mask.preview.table.name):
        return np.concatenate(
            [masked(_flat(mask, block)[0], mask) for block in mask.preview.every_block() if block.rows]
        )
