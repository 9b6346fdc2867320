"""What the rules for roles share: which columns are free, and how a message names them."""

import shlex
from collections.abc import Collection, Iterable, Sequence

from xentcli.errors import XentError
from xentcli.inputs.choices import Choices
from xentcli.tables.preview import Preview
from xentcli.text.affixes import families
from xentcli.text.names import listed, words

_MOST_SPELLED = 12


def spelled(sample: Preview, columns: Sequence[int]) -> str:
    """Columns as they would be typed after an option."""
    names = sample.names(columns)
    if len(names) <= _MOST_SPELLED:
        return shlex.quote(",".join(names))
    for (prefix, suffix), family in families(dict(enumerate(sample.columns))).items():
        if (prefix or suffix) and family.keys() == set(columns):
            return shlex.quote(f"{prefix}*{suffix}")
    return f"{names[0]},…,{names[-1]}"


def described(sample: Preview, columns: Sequence[int]) -> str:
    names = listed(sample.names(columns), 6)
    return f"column {names}" if len(columns) == 1 else f"columns {names}"


def alternatives(sample: Preview, option: str, readings: Sequence[Sequence[int]]) -> str:
    return " or ".join(f"{option} {spelled(sample, columns)}" for columns in readings[:6])


def several_readings(sample: Preview, readings: Sequence[Sequence[int]], option: str, more: str = "") -> XentError:
    return XentError(
        f"{sample.table.name} has more than one set of columns that could be the prediction.",
        f"Add {alternatives(sample, option, readings)}. {more}".strip(),
    )


def without(columns: Iterable[int], others: Iterable[int]) -> list[int]:
    unwanted = set(others)
    return [column for column in columns if column not in unwanted]


def set_aside(sample: Preview, choices: Choices) -> set[int]:
    """The columns that an option has given another job."""
    table, chosen = sample.table, (choices.weight_col, choices.by, choices.id_col)
    return {column for choice in chosen if choice and table.has(choice) for column in table.select(choice, "")}


def number_columns(sample: Preview, choices: Choices) -> list[int]:
    free = without(sample.of_kind("number", "list"), set_aside(sample, choices))
    return [column for column in free if not sample.is_id(column)]


def named(sample: Preview, columns: Iterable[int], names: Collection[str]) -> list[int]:
    return [column for column in columns if sample.keys[column] in names]


def worded(sample: Preview, columns: Iterable[int], wanted: frozenset[str]) -> list[int]:
    """Those of the columns with one of these words in their name."""
    return [column for column in columns if words(sample.columns[column]) & wanted]


def has_default_header(sample: Preview) -> bool:
    names = [name for name in sample.columns if name]
    return names == [str(position) for position in range(len(names))]
