"""What identifies a row, in the file of the truth and in the file of predictions."""

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np

# The column that is written as pandas' index, without a name.
INDEX = "(index)"

ID_NAMES = ["id", "id", "ID", "row_id", "PassengerId", "sample_id", "idx", "userID", "doc_id"]
OTHER_KEY_NAMES = ["patient", "sku", "uuid", "accession", "case_no"]
FILE_NAMES = ["filename", "image", "file", "path", "img"]


@dataclass
class Keys:
    beside_truth: dict
    beside_predictions: dict
    pair_rows: bool = True  # whether they would still pair the rows after a shuffle


def draw_keys(habits, rows, file_format, two_files):
    frequencies = {"id": 36, "other name": 6, "filename": 10, "composite": 7, "dates": 5}
    frequencies |= {"two names": 7, "1 and 1.0": 5, "none": 14} if two_files else {"none": 50}
    if file_format != "jsonl":
        frequencies |= {"index": 12, "index reset on one side": 2 * two_files}
    kind = habits.trait("key", frequencies)

    if kind == "none":
        return Keys({}, {}, pair_rows=False)
    if kind == "index reset on one side":
        # A test split keeps its rows' numbers, while predictions are numbered afresh when they are written.
        return Keys({INDEX: scattered_numbers(habits, rows)}, {}, pair_rows=False)
    if kind == "two names":
        names, values = (FILE_NAMES, file_names) if habits.sometimes(0.6) else (ID_NAMES, id_numbers)
        key = values(habits, rows)
        return Keys({habits.name(names): key}, {habits.name(names): key})
    if kind == "1 and 1.0":
        name, key = habits.name(ID_NAMES), id_numbers(habits, rows)
        return Keys(*habits.shuffled([{name: key}, {name: key.astype(float)}]))
    shared = shared_key(habits, kind, rows)
    return Keys(shared, shared)


def shared_key(habits, kind, rows):
    if kind == "index":
        return {INDEX: np.arange(rows) if habits.sometimes(0.6) else scattered_numbers(habits, rows)}
    if kind == "filename":
        return {habits.name(FILE_NAMES): file_names(habits, rows)}
    if kind == "dates":
        return {habits.name(["date", "day", "ds"]): days(range(rows))}
    if kind == "composite":
        outer, inner = np.divmod(np.arange(rows), habits.random.randint(2, 4))
        if habits.sometimes(0.5):
            return {"date": days(outer.tolist()), "store": np.array(list("WXYZ"))[inner]}
        return dict(zip(habits.one_of([("user_id", "item_id"), ("subject", "visit")]), (outer + 101, inner + 1)))
    key = id_numbers(habits, rows)
    if habits.sometimes(0.3):
        pattern = habits.one_of(["S{:05}", "test_{}", "{:07}"])
        key = [pattern.format(number) for number in key]
    return {habits.name(ID_NAMES if kind == "id" else OTHER_KEY_NAMES): key}


def scattered_numbers(habits, rows):
    return habits.numbers.choice(5 * rows, rows, replace=False)


def id_numbers(habits, rows):
    return np.arange(rows) + habits.one_of([0, 1, 892]) if habits.sometimes(0.6) else scattered_numbers(habits, rows)


def file_names(habits, rows):
    pattern = habits.one_of(["img_{:05}.jpg", "{}.png", "data/val/clip{}.wav"])
    return [pattern.format(number) for number in id_numbers(habits, rows)]


def days(offsets):
    return [date(1990, 1, 1) + timedelta(offset) for offset in offsets]
