"""What pandas keeps in an Arrow schema's metadata, read so that the columns are those that its CSV would have."""

import json
from contextlib import suppress
from datetime import date, timedelta

import numpy as np
import pyarrow as pa

from xentcli.tables import arrow

Path = tuple[str, ...]  # to a column; the empty one is an index that is stored only as a range


class PandasColumns:
    def __init__(self, schema: pa.Schema, rows: int | None) -> None:
        self.index: list[Path] = []
        self.range, self.range_name = range(0), ""
        self.frequencies: dict[str, str] = {}  # of the columns of periods
        with suppress(ValueError, LookupError, TypeError):  # metadata that is not pandas' own says nothing
            described = json.loads((schema.metadata or {})[b"pandas"])
            for each in described["columns"]:
                if each["numpy_type"].startswith("period["):
                    self.frequencies[each["field_name"]] = each["numpy_type"][7:-1]
            for each in described["index_columns"]:
                if isinstance(each, str):
                    self.index += [(each,)] * (each in schema.names)
                elif rows in (len(numbers := range(each["start"], each["stop"], each["step"])), None):
                    self.range, self.range_name = numbers, str(each["name"] or "")
                    self.index.append(())

    def with_index_first(self, paths: list[Path]) -> list[Path]:
        return self.index + [path for path in paths if path not in self.index]

    def name(self, path: Path) -> str:
        name = ".".join(path).strip() if path else self.range_name
        return "" if name == "__index_level_0__" else name

    def column(self, batch: pa.RecordBatch, path: Path, first_row: int) -> pa.Array:
        if not path:
            return arrow.from_numpy(
                self.range.start + self.range.step * np.arange(first_row, first_row + batch.num_rows)
            )
        array = batch.column(path[0])
        for name in path[1:]:
            if pa.types.is_map(array.type):
                key = arrow.cast(arrow.from_texts([name]), array.type.key_type)[0]
                array = arrow.compute("map_lookup", array, options=("MapLookupOptions", key, "first"))
            else:
                array = array.flatten()[array.type.get_field_index(name)]
        if frequency := self.frequencies.get(path[0]):
            ordinals = getattr(array, "storage", array).to_pylist()
            names = {each: "" if each is None else _period(each, frequency) for each in set(ordinals)}
            return arrow.from_texts([names[each] for each in ordinals])
        return array.storage if isinstance(array.type, pa.FixedShapeTensorType) else array


def _period(ordinal: int, frequency: str) -> str:
    """Periods are stored as how many have passed since 1970."""
    unit, _, anchor = frequency.lstrip("0123456789").partition("-")
    if unit == "Q":
        return f"{1970 + ordinal // 4}Q{ordinal % 4 + 1}"
    if unit == "W":
        weekday = ["MON", "TUE", "WED", "THU", "FRI", "SAT", "SUN"].index(anchor or "SUN")
        end = date(1969, 12, 29) + timedelta(7 * (ordinal - (weekday == 6)) + weekday)
        return f"{end - timedelta(6)}/{end}"
    numpy_unit = {"Y": "Y", "A": "Y", "M": "M", "D": "D", "h": "h", "H": "h", "min": "m", "s": "s"}.get(unit)
    if numpy_unit is None:
        return str(ordinal)
    return str(np.datetime64(ordinal, numpy_unit)).replace("T", " ") + ":00" * (numpy_unit == "h")  # type: ignore[call-overload]
