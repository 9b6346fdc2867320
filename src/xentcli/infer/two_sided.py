"""The inputs of `xent`, `kl` and `compare`: which argument is the truth, and which are the predictions."""

import os
import string
from collections import Counter
from collections.abc import Sequence
from functools import partial

from xentcli.core.continuous import Densities, Density
from xentcli.errors import Fix, Setting, UsageError, XentError
from xentcli.infer.inputs import TABLE_OPTIONS, TEXT_OPTIONS, Inputs
from xentcli.infer.judge import with_tried_advice
from xentcli.infer.roles import Input, Planner
from xentcli.infer.sequences import mask_of, mask_path, refuse_unsettled_mask
from xentcli.read.dataset import Dataset
from xentcli.read.options import Options
from xentcli.read.plan import Plan, Selection
from xentcli.tables.detect import open_table
from xentcli.tables.stream import Stream
from xentcli.tables.table import EmptyFile, Table
from xentcli.text.lists import NotANumber, is_vector, join_pieces, split_labels
from xentcli.text.names import column_key, quoted
from xentcli.text.vectors import STDIN, Vectors, density, is_path, refuse_decimal_commas, typed

MAX_MODELS = 10_000
_MOST_MODELS_WORKED = 200


def read_two_sides(
    options: Options,
    *,
    several: bool = False,
    divergence: bool = False,
    has_stdin: bool = True,
    inputs: Inputs | None = None,
) -> Dataset | Densities:
    """`several` allows more than one model, as `compare` does. A `divergence` may well be asked of raw samples."""
    found = with_tried_advice(partial(_Attempt(several, divergence, has_stdin, inputs or Inputs()).read), options)
    if isinstance(found, Densities):
        return found
    dataset = Dataset(found)
    previews = found.previews
    is_small = all(each.complete and len(each.blocks) == 1 and each.rows <= _MOST_MODELS_WORKED for each in previews)
    # Against a single truth, one row is worked in full, and a few rows are models to compare.
    is_held = dataset.one_truth and is_small and not (dataset.weighted or dataset.grouped or dataset.questions)
    if is_held and dataset.only_batch().rows > 1 and several and len(dataset.models) == 1:
        return dataset.rows_as_models()
    return dataset


def refuse_options_for_densities(options: Options) -> None:
    lists_only = "logits", "logprobs", "odds", "normalize", "binary", "clip", "smooth", "sum", "temperature", "classes"
    idle = *TABLE_OPTIONS, *TEXT_OPTIONS, *lists_only, "class_weights", "positive", "ignore_label"
    options.refuse_idle("the input is a continuous family", *idle)


class _Attempt:
    def __init__(self, several: bool, divergence: bool, has_stdin: bool, inputs: Inputs) -> None:
        self.several, self.divergence, self.has_stdin, self.inputs = several, divergence, has_stdin, inputs

    def read(self, options: Options) -> tuple[Plan | Densities, float]:
        if options.true is not None and options.label is not None:
            raise UsageError("--true and --label both give the truth.", "Keep one of them.")
        arguments = join_pieces(list(options.arguments))
        refuse_decimal_commas(arguments)
        if shards := self._as_shards(arguments, options):
            return self._planned(None, [shards], [shards.name], options)
        true, predictions = self._assigned(arguments, options)
        if not self.several and (len(predictions) > 1 or len(options.pred_col) > 1):
            raise UsageError(
                "This command takes one prediction.", fixes=[Fix("set them side by side", {}, command="compare")]
            )
        if max(len(predictions), len(options.pred_col)) > MAX_MODELS:
            raise XentError(f"There are more than {MAX_MODELS:,} models, which is the limit.")
        texts = [text for text in (true, options.label, *predictions) if text is not None]
        if texts.count(STDIN) > 1:
            raise UsageError("Standard input can be read only once.", "Give a file for the other side.")
        densities = [None if text is options.label or is_path(text) else density(text) for text in texts]
        if any(densities):
            return _continuous(densities, options), 0
        names = model_names(predictions)
        titles = names if len(predictions) > 1 else ["--pred" if options.pred else "the prediction"]
        sources = [self._input(text, title, options) for text, title in zip(predictions, titles)]
        return self._planned(self._truth(true, options), sources, names, options)

    def _planned(
        self,
        truth: Table | Vectors | list[str] | None,
        sources: Sequence[Table | Vectors],
        names: list[str],
        options: Options,
    ) -> tuple[Plan, float]:
        tables = [source for source in (truth, *sources) if isinstance(source, Table)]
        if not tables:
            options.refuse_idle("the input is typed", *TABLE_OPTIONS, *TEXT_OPTIONS)
        if isinstance(truth, Table) and isinstance(sources[0], Table):
            truth.fit_to(sources[0])

        def previewed(source: Table | Vectors) -> Input:
            return self.inputs.preview(source) if isinstance(source, Table) else source

        def attempt() -> tuple[Plan, float]:
            own_truth = truth if truth is None or isinstance(truth, list) else previewed(truth)
            mask = self._mask(tables, options)
            plan = Planner(options, several=self.several, divergence=self.divergence, mask=mask).plan(
                own_truth, list(map(previewed, sources)), names
            )
            return plan, Dataset(plan).rehearse()

        return self.inputs.with_headers_settled(tables, options, attempt)

    def _mask(self, tables: list[Table], options: Options) -> Selection | None:
        previews = list(map(self.inputs.preview, tables))
        if (path := mask_path(previews, options)) is None:
            mask = mask_of(previews, options, None, by_labels=options.true_logits)
            has_positions = options.are_sequences or options.true_logits or options.shift
            if has_positions or any(table.sequence_length for table in tables):
                refuse_unsettled_mask(previews, options, mask)
            return mask
        (table := self.inputs.table([path], options.files)).fit_to(tables[-1])
        return mask_of(previews, options, self.inputs.preview(table), by_labels=False)

    def _input(self, text: str, title: str, options: Options) -> Table | Vectors:
        return self.inputs.table([text], options.files) if is_path(text) else typed(text, title, options.conventions)

    def _truth(self, true: str | None, options: Options) -> Table | Vectors | list[str] | None:
        if (label := options.label) is not None:
            return (
                self.inputs.table([label], options.files)
                if label == STDIN or os.path.isfile(label)
                else split_labels(label)
            )
        if options.true_logits and true in (*options.pred, *options.arguments[1:]) and os.path.isfile(true):
            return open_table(Stream(true), options.files)  # a model against itself is still two tables
        try:
            return (
                None if true is None else self._input(true, "the truth" if options.true is None else "--true", options)
            )
        except NotANumber as error:
            fixes = [Fix("that names the true class", {"true": None, "label": true})] * (options.true is not None)
            raise XentError(error.problem, error.advice, fixes) from None

    def _holds_a_model(self, path: str, options: Options) -> bool:
        if (
            not is_path(path)
            or not (table := self.inputs.table([path], options.files)).has_header
            or table.header_in_doubt
        ):
            return False
        return Planner(options, several=self.several).holds_a_model(self.inputs.preview(table))

    def _as_shards(self, arguments: list[str], options: Options) -> Table | None:
        is_bare = options.true is None and options.label is None and not options.pred
        if self.several or not is_bare or len(arguments) < 2 or not all(map(is_path, arguments)) or STDIN in arguments:
            return None
        if len(arguments) == 2:  # unless the first holds a model, they are the truth and the prediction
            first, second = (self.inputs.table([path], options.files) for path in arguments)
            are_two_models = options.true_logits or (self.divergence and first.holds_arrays)
            are_two_models |= options.true_col in options.pred_col  # one column cannot be both in one table
            if (
                are_two_models
                or sorted(first.columns) != sorted(second.columns)
                or not any(self._holds_a_model(path, options) for path in arguments)
            ):
                return None
        return self.inputs.table(arguments, options.files)

    def _refuse_column_names(self, path: str, options: Options) -> None:
        """--true and --pred take numbers or files, and are easily taken for --true-col and --pred-col."""

        def is_a_column(word: str | None) -> bool:
            if not word or word == STDIN or os.path.exists(word) or is_vector(word) or not os.path.isfile(path):
                return False
            table = self.inputs.table([path], options.files)
            return table.has_header and word in table.columns

        changes: dict[str, Setting] = {}
        if is_a_column(options.true):
            changes |= {"true": None, "true_col": options.true}
        if options.label and column_key(options.label) in ("label", "target", "truth") and is_a_column(options.label):
            changes |= {"label": None, "true_col": options.label}
        if options.pred and all(map(is_a_column, options.pred)):
            changes |= {"pred": None, "pred_col": options.pred}
        if changes:
            problem = f"--true, --label and --pred take values or files, and not the columns of {path}."
            raise UsageError(problem, fixes=[Fix("those are its columns", changes)])

    def _assigned(self, arguments: list[str], options: Options) -> tuple[str | None, list[str]]:
        """The truth and the predictions, once the arguments and piped input have filled what the options lack."""
        has_truth, preds = options.true is not None or options.label is not None, list(options.pred)
        if arguments and is_path(arguments[0]) and (has_truth or preds):
            self._refuse_column_names(arguments[0], options)
        if (
            not has_truth
            and preds
            and self.several
            and not arguments
            and all(map(is_path, preds))
            and not self._is_piped(options)
        ):
            return None, preds
        if not has_truth and preds and len(arguments) <= 1:
            holder = arguments[0] if arguments else STDIN
            is_model = self.several and (options.pred_col or (arguments and self._holds_a_model(holder, options)))
            return (None, [holder, *preds]) if is_model else (holder, preds)
        if has_truth or preds:
            if has_truth and preds and arguments and not self.several:
                raise UsageError(f"{quoted(arguments[0])} is left over: the truth and the prediction are both given.")
            return options.true, [*arguments, *preds] or [STDIN]
        if all(map(is_path, arguments)) and (self.several or len(arguments) < 2):
            return None, arguments or [STDIN]
        if len(arguments) == 1:
            return arguments[0], [STDIN]
        if len(arguments) > 2 and not self.several:
            advice = "Join each list with commas, as in 0.7,0.3 0.4,0.6, or use --true and --pred."
            raise UsageError(f"This command takes a truth and one prediction, not {len(arguments)} arguments.", advice)
        return arguments[0], arguments[1:]

    def _is_piped(self, options: Options) -> bool:
        try:
            return self.has_stdin and bool(self.inputs.table([STDIN], options.files))
        except EmptyFile:
            return False


def _continuous(densities: list[Density | None], options: Options) -> Densities:
    found = [each for each in densities if each]
    if len(found) < len(densities) or len(found) < 2:
        problem = f"{found[0].text} is continuous, so the other side must be too."
        raise XentError(problem, f"Give the truth and each prediction as {found[0].family}(…).")
    refuse_options_for_densities(options)
    return Densities(found[0], found[1:])


def model_names(predictions: list[str]) -> list[str]:
    def name(place: int, text: str) -> str:
        if is_path(text):
            return "stdin" if text == STDIN else os.path.basename(text.rstrip("/"))
        return string.ascii_uppercase[place : place + 1] or f"#{place + 1}"

    names = [name(place, text) for place, text in enumerate(predictions)]
    uses = Counter(names)
    return [text if uses[name] > 1 else name for name, text in zip(names, predictions)]
