"""What `entropy` counts under --observed, --text and --bytes."""

from dataclasses import replace
from itertools import islice

from xentcli.core.batch import TextColumn
from xentcli.core.counts import Counts
from xentcli.errors import Fix, Hint, UsageError
from xentcli.infer.inputs import TABLE_OPTIONS, TEXT_OPTIONS, Inputs
from xentcli.read.observations import Observations, count_bytes, count_characters, count_values
from xentcli.read.options import Options
from xentcli.tables.csv.records import WHOLE_LINES
from xentcli.tables.preview import Preview
from xentcli.text.lists import split_labels
from xentcli.text.names import category_key, listed
from xentcli.text.vectors import STDIN, is_path


def read_observations(options: Options) -> Observations:
    options.refuse_idle(
        "the values are counted", "logits", "logprobs", "odds", "normalize", "binary", "columns", "by", "classes"
    )
    arguments = options.arguments or (STDIN,)
    if options.text is not None or options.bytes:
        options.refuse_idle(
            "no table is read", "observed", *TABLE_OPTIONS, *TEXT_OPTIONS, *["bytes"] * (options.text is not None)
        )
        if len(options.arguments) > options.bytes:
            raise UsageError("This counts one text or one file, and more arguments follow.", "Put a text in quotes.")
        return count_bytes(arguments[0]) if options.text is None else count_characters(options.text)
    if not all(map(is_path, arguments)):
        options.refuse_idle("the values are typed", *TABLE_OPTIONS, *TEXT_OPTIONS)
        values = [value for text in _whole_lists(arguments) for value in split_labels(text)]
        return Observations(Counts([TextColumn.of(values)]).merged(0, category_key), "values")
    inputs = Inputs()
    as_lines = replace(options.files, delimiter=WHOLE_LINES, header=bool(options.header))
    table = inputs.table(arguments, options.files if options.col else as_lines)
    preview, columns = inputs.with_headers_settled([table], options, lambda: _chosen(inputs.preview(table), options))
    if options.col or not table.is_text:
        return count_values(preview, columns, options, f"values in {preview.described(columns)} of {table.name}")
    observed = count_values(preview, columns, options, f"lines of {table.name}")
    if all("," in name or "\t" in name for name in islice(observed.counts.columns[0].names, 20)):
        observed.notes.extend(["Whole lines were counted.", Hint("To count one column's values, add --col.")])
    return observed


def _whole_lists(arguments: tuple[str, ...]) -> list[str]:
    text = " ".join(arguments)
    return [text] if "," in text or text.startswith(("[", "(")) else list(arguments)


def _chosen(preview: Preview, options: Options) -> tuple[Preview, list[int]]:
    if not options.col and (len(preview.columns) > 1 or options.weights):
        fixes = [Fix("count that column", {"col": name}) for name in preview.columns[:6] if preview.table.has_header]
        raise UsageError(
            f"Say which column of {preview.table.name} to count.",
            f"Give --col one of: {listed(preview.columns, 30)}.",
            fixes,
        )
    return preview, preview.table.select(options.col, "--col") if options.col else [0]
