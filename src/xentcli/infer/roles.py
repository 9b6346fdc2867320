"""From a truth and predictions, typed or in tables, to a plan."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, islice

from xentcli.core.batch import Adjustments
from xentcli.errors import Fix, XentError
from xentcli.infer import layouts, typed
from xentcli.infer.count_tables import is_named_count
from xentcli.infer.judge import Standing, leaders
from xentcli.infer.models import models_in
from xentcli.infer.pairing import keys_of, unmatched_keys, witnesses_of
from xentcli.infer.picks import known_of
from xentcli.infer.predictions import Known, PredictionSearch
from xentcli.infer.profiles import (
    COUNT_NAMES,
    WEIGHT_NAMES,
    Profile,
    Profiles,
    add_up_by_row,
    chosen,
    described,
    free_columns,
    number_columns,
    profiles,
    selection,
    summing_down,
    without,
)
from xentcli.infer.sequences import are_input_ids, sequence_ids
from xentcli.infer.truth import ENOUGH_ROWS, OFTEN_THE_PICK, TruthSearch
from xentcli.infer.truth_file import TruthFileSearch
from xentcli.read.checks import unsettled_weights
from xentcli.read.classes import Classes, spelled_as_labels
from xentcli.read.downwards import read_downwards
from xentcli.read.options import NONE, Options
from xentcli.read.plan import Plan, Selection
from xentcli.read.sequences import NO_LABEL
from xentcli.tables.preview import Preview
from xentcli.text.vectors import Vectors

Input = Preview | Vectors
Labels = list[str]  # given to --label

_MODEL_NAMES = frozenset({"model", "model_name", "model_id", "method", "classifier", "algorithm", "forecaster"})


class Planner:
    def __init__(
        self, options: Options, *, several: bool, divergence: bool = False, mask: Selection | None = None
    ) -> None:
        self.mask = mask
        self.options, self.several, self.divergence = options, several, divergence

    def plan(self, truth: Input | Labels | None, sources: list[Input], names: list[str]) -> Plan:
        """`truth` is None where each table holds its own, and `names` are the sources'."""
        if truth is None:
            return self._with_own_truths(sources, names)
        if not isinstance(truth, Preview):
            self.options.refuse_idle("the truth is typed", "true_col")
        if plan := self._lone_columns(truth, sources, names):
            return plan
        if not isinstance(truth, Preview):
            return self._with_typed_truth(truth, sources, names)
        predictions = sources[0] if isinstance(sources[0], Preview) else typed.in_table(sources[0])[0].preview
        if self.divergence and not (self.options.true_logits or self.options.true_col):
            _refuse_logits_on_both_sides(truth, predictions)
        return self._by_rows([TruthFileSearch(truth, self.options, predictions).truth()], sources, names)

    def holds_a_model(self, preview: Preview) -> bool:
        """Whether labels and probabilities stand side by side in each row."""
        options = self.options
        if not all(preview.table.has(choice) for choice in (options.true_col, *options.pred_col) if choice):
            return False
        given = chosen(preview, options.true_col, "--true-col")
        column = layouts.lone_column(preview, None, "", options)
        if not given and column and (column.key in COUNT_NAMES or summing_down([column])):
            return False  # it is one distribution, beside the names of its outcomes
        truths = [given] if given else [each.choice for each in TruthSearch(preview, options).candidates()[:3]]
        truths = [each for each in truths if given or not each[0].is_fraction]
        searches = (PredictionSearch(preview, options, known_of(truth, options)) for truth in truths)
        return any(
            options.pred_col or any(each.standing > Standing.LAST_RESORT for each in search.candidates())
            for search in searches
        )

    def _with_own_truths(self, sources: list[Input], names: list[str]) -> Plan:
        """The first table holds a truth beside its predictions, and any other may hold it too."""
        options, (first, *others) = self.options, [source for source in sources if isinstance(source, Preview)]
        if len(sources) == 1 and layouts.has_truth_row(first, options, several=self.several):
            block, model = first.blocks[0], selection(profiles(first), first.table.name)
            truth = Vectors(first.reader(model.positions)(block)[:1], None, first.table.place(block.lines[0]))
            return replace(self._finished([typed.in_table(truth)], [model], None), first_row_is_truth=True)
        if len(sources) == 1 and (pair := layouts.DownwardSearch(first, options, several=self.several).pair()):
            return self._downwards(None, [pair], None)
        return self._by_rows(
            [TruthSearch(each, options).truth() for each in (first, *filter(self._has_truth, others))], sources, names
        )

    def _has_truth(self, preview: Preview) -> bool:
        """Whether a later table has a truth of its own, which must then agree with the first's."""
        columns, search = number_columns(preview, self.options), TruthSearch(preview, self.options)
        if self.options.true_col:
            return preview.table.has(self.options.true_col)
        if not preview.table.has_header or preview.has_default_header:
            return len(preview.columns) > 1 and not add_up_by_row(columns, 1.0)
        found = [each.choice[0] for each in leaders(search.candidates()) if each.choice != columns]
        return any(
            each.key not in OFTEN_THE_PICK or preview.rows < ENOUGH_ROWS or not search.is_pick(each) for each in found
        )

    def _with_typed_truth(self, truth: Vectors | Labels, sources: Sequence[Input], names: list[str]) -> Plan:
        if self.options.binary and not (isinstance(truth, list) and len(truth) == 1):
            tables = [each for each in sources if isinstance(each, Preview)]
            widths = [
                models_in(each, "", self.options, Known(width=0), several=False, is_alone=True)[0].width
                for each in tables
            ]
            in_rows = typed.as_rows([each for each in (truth, *sources) if isinstance(each, Vectors)], widths)
            truth = truth if isinstance(truth, list) else in_rows[truth]
            sources = [in_rows[each] if isinstance(each, Vectors) else each for each in sources]
        return self._by_rows([typed.in_table(truth)], sources, names, truth)

    def _by_rows(
        self, truths: list[Profiles], sources: Sequence[Input], names: list[str], given: Vectors | Labels | None = None
    ) -> Plan:
        first = selection(truths[0])
        are_labels = first.is_one_column and not (self.options.true_logits and truths[0][0].is_number)
        may_be_tokens = are_labels and (self.options.are_sequences or first.preview.table.holds_arrays)
        if may_be_tokens and self.options.ignore_label is None and not first.preview.table.in_memory:
            self.options = replace(self.options, ignore_label=NO_LABEL)
        options, models = self.options, list[Selection]()
        known = known_of(truths[0], options) if are_labels or first.width > 1 else Known((), 1, truths[0])
        for source, name in zip(sources, names):
            if isinstance(source, Vectors):
                is_column = options.binary and first.width == 1 < first.preview.rows
                models.append(selection(typed.in_table(source.as_column() if is_column else source), name))
            else:
                own = next((known_of(each, options) for each in truths if each[0].preview is source), known)
                own = Known(columns=own.columns) if not are_labels and first.width == 1 else own
                models += models_in(source, name, options, own, several=self.several, is_alone=len(sources) == 1)
        if given is not None:
            typed.check_shapes(given, models, options)
        if any(selection(each).is_one_column != first.is_one_column for each in truths):
            raise XentError("One file has labels as its truth, and another has vectors.", "Give each the same truth.")
        return self._finished(truths, models, self._labels(known, models[0]) if are_labels else None)

    def _labels(self, known: Known, model: Selection) -> Sequence[str]:
        """Words that name no class are read to the end, so that a refusal can list them all."""
        (truth,), names = known.columns, model.class_names
        if not truth.is_text or model.width == 1 or truth.preview.complete or self.options.classes:
            return known.labels
        if names and not Classes(spelled_as_labels(names, known.labels), known.labels).by_position:
            return known.labels
        by_block = (islice(block.texts(truth.index).names, 2000) for block in truth.preview.every_block())
        return list(dict.fromkeys(chain.from_iterable(by_block)))

    def _lone_columns(self, truth: Input | Labels, sources: list[Input], names: list[str]) -> Plan | None:
        """Separate sources that are one vector each, as in `kl p.csv q.csv`."""
        options, labels = self.options, truth if isinstance(truth, list) else None
        if (options.need_rows and not options.columns) or len(options.pred_col) > 1 or len(labels or ()) > 1:
            return None
        asked = [] if isinstance(truth, list) else [(truth, options.true_col, "--true-col")]
        asked += [(each, next(iter(options.pred_col), None), "--pred-col") for each in sources]
        vectors: list[Vectors | Profiles] = []
        for source, choice, option in asked:
            if isinstance(source, Vectors) and source.rows == 1 < source.width:
                vectors.append(source)
            elif isinstance(source, Preview) and (column := layouts.lone_column(source, choice, option, options)):
                vectors.append([column])
            else:
                return None
        if not (columns := [each[0] for each in vectors if isinstance(each, list)]):
            return None
        if (
            options.columns
            or isinstance(truth, Vectors)
            or layouts.lone_columns_run_downwards(columns, options, labelled=bool(labels))
        ):
            return self._downwards(labels, vectors, names)
        tables = [each.preview for each in columns]
        if self.divergence and not labels and len(tables) == 2 and not keys_of(tables, columns, options):
            paths = tuple(each.table.name.replace("stdin", "-") for each in tables)
            drift = Fix("they are two samples, whose order means nothing", {"arguments": paths}, "drift")
            problem = (
                f"{' and '.join(each.table.name for each in tables)} could be paired yes/no rows, or two raw samples."
            )
            raise XentError(problem, fixes=[layouts.BY_ROWS, drift])
        return None

    def _downwards(self, labels: Labels | None, sources: list[Vectors | Profiles], names: list[str] | None) -> Plan:
        vectors, notes, adjustments = list[Vectors](), list[str](), Adjustments()
        for source in sources:
            if isinstance(source, Vectors):
                vectors.append(source)
                continue
            naming = layouts.naming_column(without(profiles(source[0].preview), source))
            own = read_downwards(
                selection(source),
                selection(naming) if naming else None,
                notes,
                adjustments,
                skip_missing=self.options.skip_missing,
            )
            if adjustments.missing and not naming and len(sources) > 1:
                problem = (
                    f"Leaving out the missing rows of {own[0].title} would shift its classes against the other side's."
                )
                raise XentError(problem, "Fill them in, or add a column that names the classes.")
            vectors += own
        notes += [] if names else [f"The truth is {vectors[0].title}."]
        truth = labels or vectors.pop(0)
        plan = self._with_typed_truth(truth, vectors, names or [each.title for each in vectors])
        return replace(plan, notes=notes, adjustments=adjustments)

    def _finished(self, truths: list[Profiles], models: list[Selection], labels: Sequence[str] | None) -> Plan:
        options, sides = self.options, [selection(each, listed=bool(self.options.true_col)) for each in truths]
        is_yes_no = models[0].width == 1 if labels is not None else typed.are_yes_no([*sides, *models])
        conventions = replace(options.conventions, binary=options.binary or is_yes_no)
        plan = Plan(
            options=options, conventions=conventions, models=models, truths=sides, labels=labels, mask=self.mask
        )
        _refuse_idle(plan)
        if self.several and len(models) == 1 and not (options.by or options.pred_col):
            _refuse_models_in_rows(without(profiles(models[0].preview), *truths))
        plan = self._with_sequences(plan, truths[0])
        if not (files := [preview for preview in plan.previews if not preview.table.in_memory]):
            return plan
        used = [
            profiles(each.preview)[index] for each in (*sides, *models, plan.mask) if each for index in each.positions
        ]
        plan = replace(plan, even_weights=[each for table in files for each in self._even_weights(table, used)])
        if len(files) > 1 and len(files) == sum(not each.is_one_row_in_memory for each in plan.previews):
            labelled = truths[0][0] if labels is not None and truths[0][0].preview is files[0] else None
            plan = self._paired(plan, files, used, labelled)
        naming = [] if plan.keys else self._row_names(files[0], used, has_truth=sides[0].preview is files[0])
        return replace(plan, row_names=selection(naming) if naming else None)

    def _paired(self, plan: Plan, files: list[Preview], used: Profiles, labelled: Profile | None) -> Plan:
        """On keys, or else by position, with whatever can bear that out."""
        options = self.options
        are_positions = options.are_sequences or plan.shift or any(each.table.sequence_length for each in files)
        if not are_positions and (keys := keys_of(files, used, options)):
            return replace(plan, keys=keys)
        plan = replace(plan, witnesses=list(witnesses_of(files, used, labelled, options)))
        if are_positions or options.id_col is not None or any(each.fixes[1:] for each in plan.witnesses):
            return plan
        return replace(plan, unmatched_keys=unmatched_keys(files, used))

    def _with_sequences(self, plan: Plan, truth: Profiles) -> Plan:
        options, preview = self.options, truth[0].preview
        if preview.table.in_memory:
            options.refuse_idle("the truth is typed", "shift")
            return plan
        shift = plan.labels is not None and are_input_ids(truth[0]) if options.shift is None else options.shift
        has_ids = options.are_sequences or shift or preview.table.sequence_length
        ids = sequence_ids(preview, truth, options, has_a_row_each=False) if has_ids else []
        return replace(plan, shift=shift, sequence_ids=selection(ids) if ids else None)

    def _even_weights(self, preview: Preview, used: Profiles) -> list[Selection]:
        spare = without(number_columns(preview, self.options), used) if self.options.weight_col is None else []
        weights = [each for each in spare if (each.key in WEIGHT_NAMES and each.is_number) or is_named_count(each)]
        if len(spare) == 1 and spare[0].key in ("count", "counts", "freq") and spare[0].is_whole:  # aggregated rows
            weights = spare
        for column in weights:
            if column.span.low < column.span.high:
                raise unsettled_weights(selection([column]))
        return [selection([column]) for column in weights]

    def _row_names(self, preview: Preview, used: Profiles, *, has_truth: bool) -> Profiles:
        if self.options.id_col not in (None, NONE):
            return chosen(preview, self.options.id_col, "--id-col")[:1]
        unused = without(free_columns(preview, self.options), used)
        # Rows set against one truth may be models with names.
        words = [] if has_truth else [each for each in unused if each.is_text]
        ids = [each for each in unused if each.is_id and each.name]
        return (words or ids)[:1]


def _refuse_logits_on_both_sides(truth: Preview, predictions: Preview) -> None:
    if any(each.is_list and each.says({"logits"}) and each.key in predictions.keys for each in profiles(truth)):
        fixes = [Fix("the truth is that model's logits", {"true_logits": True, "logits": True})]
        fixes += [
            Fix("the truth is those labels", {"true_col": each.name}) for each in profiles(truth) if each.is_usual_truth
        ]
        raise XentError(f"{truth.table.name} holds logits too.", fixes=fixes)


def _refuse_models_in_rows(columns: Profiles) -> None:
    """In long form, one column holds every model's predictions."""
    for column in columns:
        if column.key in _MODEL_NAMES and column.could_be_labels and not (column.is_distinct or column.is_constant):
            fixes = [
                Fix("score each model's rows", {"by": column.name}, "xent"),
                Fix("score all the rows as one model", {}, "xent"),
            ]
            problem = f"{described([column])} may name a model for each row, but compare pairs the models row by row."
            raise XentError(problem, "For a verdict, give each model a column or a file of its own.", fixes)


def _refuse_idle(plan: Plan) -> None:
    options = plan.options
    if plan.labels is None:
        has_questions = (
            plan.conventions.binary and plan.models[0].width > 1 and not plan.truths[0].preview.is_one_row_in_memory
        )
        options.refuse_idle(
            "the truth is not a column of labels", "positive", "shift", *["ignore_label"] * (not has_questions)
        )
    else:
        options.refuse_idle("the truth is labels", "true_logits")
    if plan.mask and plan.mask.width > 1 and not (plan.conventions.binary and plan.mask.width == plan.models[0].width):
        problem = f"{plan.mask.described()} has {plan.mask.width} numbers a row."
        raise XentError(problem, "Give a mask one for each row or, under --binary, for each entry.")
    if plan.truths[0].preview.is_one_row_in_memory:
        options.refuse_idle("there is only one label", "ignore_label")
    if all(model.width > 1 for model in plan.models):
        options.refuse_idle("each class has its own probability", "positive")
    if plan.conventions.binary:
        options.refuse_idle("yes/no probabilities are not rescaled", "normalize", "odds")
    if options.logits and plan.labels is not None:
        options.refuse_idle("softmax already rescales", "normalize")
    if all(preview.table.in_memory for preview in plan.previews):
        options.refuse_idle("each column is read as one distribution", "weight_col", "by", "cluster", "id_col")
