"""Pair the rows of several tables: on a shared id, else by position. Ids in step are streamed."""

import shlex
from collections.abc import Iterator, Sequence
from functools import partial

from xentcli.errors import XentError
from xentcli.inputs.choices import BY_POSITION, Choices
from xentcli.inputs.frames import IDS, Frame, InStep, Side
from xentcli.text.names import is_named_id, listed

_KEYS_TRIED = 10


def add_ids(sides: Sequence[Side], choices: Choices) -> str:
    """Have each table read the id that they share, and say how rows will pair."""
    samples = [side.sample for side in sides]
    if choices.id_col == BY_POSITION:
        return "paired by position"
    if choices.id_col is not None:
        columns = [sample.table.select(choices.id_col, "--id-col") for sample in samples]
    else:
        first = samples[0]
        shared = [key for key, name in zip(first.keys, first.columns) if first.table.has_header and is_named_id(name)]
        taken = {first.keys[column] for columns in sides[0].columns.values() for column in columns}
        shared = [key for key in shared if key not in taken and all(key in sample.keys for sample in samples)]
        columns = [[sample.keys.index(key) for key in shared] for sample in samples]
    if not columns[0]:
        for other in sides[1:]:
            _refuse_shuffled(sides[0], other)
        return "paired by position"
    from xentcli.inputs.ids import read_ids

    for side, own in zip(sides, columns):
        side.add(IDS, own, partial(read_ids, own))
    return f"paired on {listed(samples[0].names(columns[0]))}"


def _refuse_shuffled(first: Side, second: Side) -> None:
    """Pairing by position is wrong if the files list the same things in another order."""
    one, two, others = first.sample, second.sample, _row_names(second)
    for column, mine in _row_names(first).items():
        for other, theirs in others.items():
            same_kind = one.keys[column] == two.keys[other] or (one.is_id(column) and two.is_id(other))
            # Predictions in a new data frame are numbered from 0, whatever index their truth has kept.
            is_fresh_index = not is_named_id(two.columns[other]) and theirs == list(map(str, range(len(theirs))))
            shared = set(mine) == set(theirs) if one.complete and two.complete else set(mine) & set(theirs)
            if same_kind and shared and mine[: len(theirs)] != theirs[: len(mine)] and not is_fresh_index:
                problem = f"{one.table.name} and {two.table.name} list their rows in different orders."
                option = f"--id-col {shlex.quote(one.columns[column])}, which needs that name in both files"
                raise XentError(problem, f"Pair them with {option}, or by position with --id-col {BY_POSITION}.")


def _row_names(side: Side) -> dict[int, list[str]]:
    """The first few spare columns of text or whole numbers that differ in every row, with their values."""
    sample = side.sample
    used = {column for columns in side.columns.values() for column in columns}
    spare = [column for column in sample.of_kind("text", "number") if column not in used][:_KEYS_TRIED]
    keys = [column for column in spare if sample.kinds[column] == "text" or sample.is_whole(column)]
    return {column: sample.texts(column) for column in keys if sample.is_distinct(column)}


def paired(sides: Sequence[Side]) -> Iterator[list[Frame]]:
    streams = [side.frames() for side in sides]
    if IDS in sides[0].columns:
        from xentcli.inputs.ids import paired_on_ids

        yield from paired_on_ids(sides, streams)
        return
    done = 0
    for frames in (steps := InStep(streams)):
        done += len(frames[0])
        yield frames
    if any(counts := [sum(map(len, rest)) for rest in steps.rests()]):
        sizes = (f"{side.sample.table.name} has {done + count:,} rows" for side, count in zip(sides, counts))
        advice = "Rows pair by position, so each file needs as many. Is a header missing or extra?"
        raise XentError(f"{', but '.join(sizes)}.", advice)
