"""A first line of 0, 1, 2 may be pandas' default header or a row: find out which of the two works."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import TypeVar

from xentcli.errors import XentError
from xentcli.tables.preview import Preview
from xentcli.tables.table import Table

Plan = TypeVar("Plan")

_MOST_DOUBTFUL = 3  # each such table doubles the readings to try


def header_doubt(table: Table) -> XentError:
    problem = f"The first line of {table.name} could be a header of numbers, such as pandas' 0, 1, 2, or a row."
    return XentError(problem, "Add --header if it names the columns, or --no-header if it is data.")


def settle_headers(
    tables: Sequence[Table], choose: Callable[[list[Preview]], Plan], rehearse: Callable[[Plan], object]
) -> Plan:
    """Choose a reading. Where a first line may be pandas' default header, take the one way that works."""
    doubtful = [table for table in tables if table.header_in_doubt]

    def reading(headers: Sequence[bool]) -> Plan:
        for table, present in zip(doubtful, headers):
            table.set_header(present)
        return choose([Preview(table) for table in tables])

    if not doubtful:
        return reading(())
    working, faults = [], []
    for headers in product((False, True), repeat=len(doubtful)) if len(doubtful) <= _MOST_DOUBTFUL else ():
        try:
            rehearse(reading(headers))
            working.append(headers)
        except XentError as fault:
            faults.append(fault)
    if faults and not working:
        raise faults[0 if len(doubtful[0].columns) < 3 else -1]
    if len(working) != 1:
        raise header_doubt(doubtful[0])
    for table, present in zip(doubtful, working[0]):
        table.notes.append(f"{table.name}: the first line only fits as {'a header' if present else 'data'}.")
    return reading(working[0])
