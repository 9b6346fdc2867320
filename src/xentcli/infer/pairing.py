"""How the rows of several tables pair: on what identifies them, else by position with all that they share agreeing."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache

from xentcli.core.counts import combinations
from xentcli.errors import Fix
from xentcli.infer.profiles import PICK_WORDS, Profile, Profiles, chosen, profiles, selection, without
from xentcli.infer.truth import TruthSearch
from xentcli.read.checks import BY_POSITION
from xentcli.read.options import NONE, Options
from xentcli.read.plan import Selection, Witness
from xentcli.tables.preview import Preview
from xentcli.text.names import id_key, is_named_id, label_key

_MOST_COLUMNS = 20  # of each table, compared with those of another name
_VALUES_OF_A_KEY = 10  # with fewer, two columns may be the truth and the model's pick
_ROWS_TO_KNOW_LABELS = 20  # in fewer, a flag may have the truth's counts by chance


def keys_of(tables: Sequence[Preview], used: Profiles, options: Options) -> list[Selection]:
    """Each table's columns that identify its rows, if they share any."""
    if options.id_col is not None:
        return (
            []
            if options.id_col == NONE
            else [selection(_chosen_key(each, options.id_col, each is tables[0])) for each in tables]
        )
    first, *others = (_spare(table, used) for table in tables)
    namesakes = {column: [twin for own in others for twin in own if _are_namesakes(column, twin)] for column in first}
    shared = [column for column in first if len(namesakes[column]) == len(others)]
    ids = [each for each in shared if is_named_id(each.name)]
    if not ids or not _identify_the_rows(ids):
        alike = [each for each in shared if all(_hold_the_same(each, twin) for twin in namesakes[each])]
        exact = [each for each in alike if not _is_index(each) and (each.is_text or each.is_whole)]
        # Predictions in a new data frame are numbered afresh, whatever index their truth has kept.
        kept = [each for each in alike if _is_index(each) and not any(map(_is_fresh, namesakes[each]))]
        singles = [[each] for each in exact if tables[0].complete]
        measured = [[each] for each in alike if not _is_index(each)]
        keys = (*singles, list(dict.fromkeys(ids + exact)), kept, *measured)
        ids = next((key for key in keys if key and _identify_the_rows(key)), ids)
    return [selection(list(key)) for key in zip(*([each, *namesakes[each]] for each in ids))]


def witnesses_of(
    tables: Sequence[Preview], used: Profiles, truth: Profile | None, options: Options
) -> Iterator[Witness]:
    """What two tables both hold, under any name. `truth` is the first one's column of labels."""
    first = sorted(_spare(tables[0], used)[:_MOST_COLUMNS], key=lambda each: (not each.is_distinct, _is_index(each)))
    for table in tables[1:] if options.id_col is None else ():
        spare = _spare(table, used)[:_MOST_COLUMNS]
        for one, other in ((one, other) for one in first for other in spare):
            are_keys = one.preview.rows > 1 and one.is_distinct and other.is_distinct and one.is_text == other.is_text
            if _are_namesakes(one, other) and not _is_index(one):
                agree = (are_keys and one.is_text) or _hold_the_same(one, other)
            else:
                are_parts_of_keys = (
                    _could_be_a_key(one) and len(one.texts) >= _VALUES_OF_A_KEY and _could_be_a_key(other)
                )
                agree = (are_keys and _are_in_step(one, other)) or (
                    (are_keys or are_parts_of_keys) and _checksum(one) == _checksum(other)
                )
            if agree:
                key = Fix("pair the rows on that", {"id_col": "=".join(dict.fromkeys((one.name, other.name)))})
                yield Witness(selection([one]), selection([other]), [key, BY_POSITION] if are_keys else [BY_POSITION])
        for other in spare:
            if truth and _is_a_copy(other, truth, TruthSearch(table, options)):
                yield Witness(selection([truth]), selection([other]), [BY_POSITION])


def unmatched_keys(tables: Sequence[Preview], used: Profiles) -> list[Selection]:
    """What may identify the rows, though nothing pairs on it: a column in each table, or a shuffled index in one."""
    spare = [[each for each in _spare(table, used) if _could_be_a_key(each)] for table in tables]
    if all(spare) and not all(_is_fresh(own[0]) for own in spare):
        return [selection(own[:1]) for own in spare]
    return [selection([each]) for own in spare for each in own if each.is_id and each.is_whole and not each.is_rising][
        :1
    ]


def _could_be_a_key(column: Profile) -> bool:
    return (column.is_text or column.is_whole) and (column.is_id or not column.is_certain) and len(column.texts) > 1


def _spare(table: Preview, used: Profiles) -> Profiles:
    plain = [each for each in without(profiles(table), used) if each.is_number or each.is_text]
    return [each for each in plain if each.key != "usage" and (each.is_id or not each.says(PICK_WORDS))]


def _chosen_key(table: Preview, choice: str, is_first: bool) -> Profiles:
    """`image=file` gives the first table's name for a column, and the other tables'."""
    if "=" not in choice or table.table.has(choice):
        return chosen(table, choice, "--id-col")
    names = (part.split("=", 1)[:: 1 if is_first else -1] for part in choice.split(","))
    return [
        column for both in names for column in chosen(table, next(filter(table.table.has, both), both[0]), "--id-col")
    ]


def _is_index(column: Profile) -> bool:
    """An id with no name, or a line number, which means nothing outside its file unless both files kept it."""
    return (column.is_id and not is_named_id(column.name)) or column.key in ("line", "row")


def _are_namesakes(one: Profile, other: Profile) -> bool:
    return _is_index(other) if _is_index(one) else one.key == other.key != ""


@cache
def _first_values(column: Profile) -> list[str]:
    return column.preview.text_column(column.index).respelled(id_key).tolist()[: column.preview.rows]


@cache
def _checksum(column: Profile) -> int:
    """Of a whole column's values, whatever their order."""
    counts = (Counter(block.names(column.index).tolist()) for block in column.preview.every_block() if block.rows)
    key = label_key if column.could_be_labels else id_key
    return sum(hash((key(text),)) * count for own in counts for text, count in own.items())


def _are_in_step(one: Profile, other: Profile) -> bool:
    return all(map(str.__eq__, _first_values(one), _first_values(other)))


def _hold_the_same(one: Profile, other: Profile) -> bool:
    """Whether two columns of one name are about the same things. Some may be missing, which is then an error."""
    is_key = (one.is_text or one.is_whole) and not _is_index(one) and (one.is_distinct or not one.preview.complete)
    overlap = is_key and not set(_first_values(one)).isdisjoint(_first_values(other))
    return overlap or _are_in_step(one, other) or _checksum(one) == _checksum(other)


def _is_fresh(index: Profile) -> bool:
    values = _first_values(index)
    return any(values == list(map(str, range(start, start + len(values)))) for start in (0, 1, 2))


def _identify_the_rows(columns: Profiles) -> bool:
    texts = [each.preview.text_column(each.index) for each in columns]
    return len(combinations(texts)[0][0]) == len(texts[0])


def _is_a_copy(column: Profile, truth: Profile, search: TruthSearch) -> bool:
    """Whether a column beside the predictions holds the true labels, and not the model's pick."""
    if not column.could_be_labels or (
        set(map(label_key, column.texts)).isdisjoint(map(label_key, truth.texts))
        and not (column.is_text and _checksum(column) == _checksum(truth))
    ):
        return False
    is_named = column in search.usually_named or _are_namesakes(truth, column) or column.is_text
    is_alike = not is_named and not column.is_bookkeeping and column.preview.rows >= _ROWS_TO_KNOW_LABELS
    return (is_named or (is_alike and _checksum(column) == _checksum(truth))) and not search.is_pick(column)
