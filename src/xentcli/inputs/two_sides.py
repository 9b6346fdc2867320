"""The inputs of `xent`, `kl` and `compare`: from arguments and files to one Reading."""

import os
import string
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeGuard

from xentcli.core.continuous import Density
from xentcli.errors import UsageError, XentError
from xentcli.inputs.choices import Choices
from xentcli.inputs.downward_pair import DownwardPair
from xentcli.inputs.given import Given, density, is_path, refuse_decimal_commas, typed
from xentcli.inputs.header_doubt import settle_headers
from xentcli.inputs.pair_plan import plan_reading
from xentcli.inputs.reading import Densities, Reading
from xentcli.inputs.table_pair import TablePair
from xentcli.inputs.typed_pair import pair_in_memory
from xentcli.tables.detect import open_table
from xentcli.tables.preview import Preview
from xentcli.tables.stream import STDIN
from xentcli.tables.table import Table
from xentcli.text.lists import join_pieces, split_labels
from xentcli.text.names import quoted

Source = Given | Table

_MOST_MODELS_WORKED = 200


def read_two_sides(
    arguments: Sequence[str],
    true: str | None,
    label: str | None,
    preds: Sequence[str],
    choices: Choices,
    *,
    several: bool,
) -> Reading | Densities:
    """`several` allows more than one model, as `compare` does."""
    if true is not None and label is not None:
        raise UsageError("--true and --label both give the truth.", "Keep one of them.")
    true, predictions = _assign(join_pieces(list(arguments)), true, label, list(preds), choices, several)
    if not several and (len(predictions) > 1 or len(choices.pred_col) > 1):
        raise UsageError("This command takes one prediction.", "To set several side by side, use xent compare.")
    texts = [text for text in (true, label, *predictions) if text is not None]
    if texts.count(STDIN) > 1:
        raise UsageError("Standard input can be read only once.", "Give a file for the other side.")
    densities = [None if text is label or is_path(text) else density(text) for text in texts]
    if any(densities):
        return _continuous(densities, choices)

    names = _model_names(predictions)
    titles = names if len(predictions) > 1 else ["--pred" if preds else "the prediction"]
    sources = [_source(text, title, choices) for text, title in zip(predictions, titles)]
    truth: Source | list[str] | None = None
    if label is not None:
        truth = open_table(label, choices.read) if label == STDIN or os.path.isfile(label) else split_labels(label)
    elif true is not None:
        truth = _source(true, "--true" if not arguments else "the truth", choices)

    if any(isinstance(source, Table) for source in (truth, *sources)):
        if several and preds and true and true in arguments and _holds_a_model(truth, choices):
            return _from_tables(None, [truth, *sources], _model_names([true, *predictions]), choices, several)
        return _from_tables(truth, sources, names, choices, several)
    choices.refuse_table_options()
    assert isinstance(truth, Given | list)
    typed_sources = [source for source in sources if isinstance(source, Given)]
    return _settled(pair_in_memory(truth, typed_sources, names, choices), several)


def _holds_a_model(source: object, choices: Choices) -> TypeGuard[Table]:
    """Whether a file given to `compare` beside --pred has a prediction of its own, and not just the truth."""
    if not isinstance(source, Table) or not source.has_header or source.header_in_doubt:
        return False
    try:
        plan = plan_reading(None, [Preview(source)], [source.name], choices, several=True)
        plan.rehearse()
    except XentError:
        return False
    return isinstance(plan, TablePair)


def _from_tables(
    truth: Source | list[str] | None, sources: list[Source], names: list[str], choices: Choices, several: bool
) -> Reading:
    _flatten_labels(truth, sources[0])
    tables = [source for source in (truth, *sources) if isinstance(source, Table)]

    def choose(samples: list[Preview]) -> TablePair | DownwardPair:
        sample_of = dict(zip(tables, samples))
        predictions = [sample_of[source] if isinstance(source, Table) else source for source in sources]
        sampled = sample_of[truth] if isinstance(truth, Table) else truth
        return plan_reading(sampled, predictions, names, choices, several)

    plan = settle_headers(tables, choose, lambda plan: plan.rehearse())
    samples = [side.sample for side in plan.sides] if isinstance(plan, TablePair) else []
    small = samples and all(
        each.complete and len(each.blocks) == 1 and each.rows <= _MOST_MODELS_WORKED for each in samples
    )
    return _settled(plan.reading(), several) if small and not choices.by else plan.reading()


def _settled(reading: Reading, several: bool) -> Reading:
    """Against a single truth, one row is worked in full, and a few rows are models to compare."""
    if not reading.one_truth or reading.worked or reading.weighted or reading.questions:
        return reading
    batch = reading.only_batch()
    reading = replace(reading.holding(batch), worked=batch.rows == 1)
    return reading.rows_as_models() if several and len(reading.models) == 1 and batch.rows > 1 else reading


def _assign(
    arguments: list[str], true: str | None, label: str | None, preds: list[str], choices: Choices, several: bool
) -> tuple[str | None, list[str]]:
    """The truth and the predictions, once the arguments and piped input have filled what the options lack."""
    refuse_decimal_commas(arguments)
    has_truth = true is not None or label is not None
    files = all(map(is_path, arguments))
    if not has_truth and preds and len(arguments) <= 1:
        holder = arguments[0] if arguments else STDIN
        return (None, [holder, *preds]) if choices.pred_col and several else (holder, preds)
    if has_truth or preds:
        if has_truth and preds and arguments and not several:
            raise UsageError(f"{quoted(arguments[0])} is left over: the truth and the prediction are both given.")
        return true, [*arguments, *preds] or [STDIN]
    if files and (several or len(arguments) < 2):
        return None, arguments or [STDIN]
    if len(arguments) == 1:
        return arguments[0], [STDIN]
    if len(arguments) > 2 and not several:
        advice = "Join each list with commas, as in 0.7,0.3 0.4,0.6, or use --true and --pred."
        raise UsageError(f"This command takes a truth and one prediction, not {len(arguments)} arguments.", advice)
    return arguments[0], arguments[1:]


def _continuous(densities: list[Density | None], choices: Choices) -> Densities:
    found = [each for each in densities if each]
    if len(found) < len(densities) or len(found) < 2:
        problem = f"{found[0].text} is continuous, so the other side must be too."
        raise XentError(problem, f"Give the truth and each prediction as {found[0].family}(…).")
    choices.refuse_for_densities()
    return Densities(found[0], found[1:])


def _model_names(predictions: list[str]) -> list[str]:
    def name(place: int, text: str) -> str:
        if is_path(text):
            return "stdin" if text == STDIN else os.path.basename(text)
        return string.ascii_uppercase[place : place + 1] or f"#{place + 1}"

    names = [name(place, text) for place, text in enumerate(predictions)]
    return [text if names.count(name) > 1 else name for name, text in zip(names, predictions)]


def _source(text: str, title: str, choices: Choices) -> Source:
    return open_table(text, choices.read) if is_path(text) else typed(text, title, choices.conventions)


def _flatten_labels(truth: object, prediction: object) -> None:
    if hasattr(truth, "flatten_for") and type(prediction) is type(truth):
        truth.flatten_for(prediction)
