"""The layouts that are not a truth and a prediction in each row: columns that run downwards, and a truth on top."""

from xentcli.core.rules import all_whole, sum_tolerance
from xentcli.errors import Fix, XentError
from xentcli.infer.judge import Candidate, Standing, judge
from xentcli.infer.profiles import (
    COUNT_NAMES,
    Profile,
    Profiles,
    add_up_by_row,
    chosen,
    number_columns,
    numbers,
    profiles,
    summing_down,
    without,
)
from xentcli.infer.truth import TruthSearch, names_the_rows
from xentcli.read.options import Options
from xentcli.tables.preview import Preview
from xentcli.text.names import PREDICTION_WORDS

DOWNWARDS = Fix("each column is one distribution, running downwards", {"columns": True})
BY_ROWS = Fix("each row is a yes/no question", {"binary": True})
_MOST_MODELS_UNDER_A_TRUTH = 20


def either_way(name: str) -> XentError:
    problem = f"{name} could be one pair of distributions running downwards, or a yes/no prediction a row."
    return XentError(problem, fixes=[DOWNWARDS, BY_ROWS])


def naming_column(free: Profiles) -> Profiles:
    """The column that names the rows, if any: the first of text, else an id or a class, else the outcomes' numbers."""
    named = [each for each in free if each.is_id or each.is_usual_truth or each.key in ("token", "name")]
    outcomes = [each for each in free[:1] if each.index == 0 and each.is_whole and each.is_distinct]
    return ([each for each in free if each.is_text] + named + outcomes)[:1]


class DownwardSearch:
    """A truth and predictions that are one column each of one table."""

    def __init__(self, preview: Preview, options: Options, *, several: bool) -> None:
        self.preview, self.options, self.several = preview, options, several
        self.given = chosen(preview, options.true_col, "--true-col")
        self.models = [column for choice in options.pred_col for column in chosen(preview, choice, "--pred-col")]
        self.numbers = number_columns(preview, options)
        usual = [] if self.given else TruthSearch(preview, options).usually_named
        # With only two columns of numbers, neither can be spared to name the rows.
        self.outcomes = [each for each in usual if (each.is_text or len(self.numbers) > 2) and names_the_rows(each)]
        self.labels = without(usual, self.outcomes)
        self.free = without(self.numbers, self.given, self.models, self.outcomes)
        self.p = [each for each in self.free if each.key == "p" and "q" in preview.keys and not self.given]

    def pair(self) -> Profiles | None:
        """The truth and then the predictions, unless the table is to be read by rows."""
        options = self.options
        if options.columns:
            if not (found := self._proposed()):
                problem = "--columns needs one column for the truth and one for each prediction."
                raise XentError(problem, "Name them with --true-col and --pred-col.")
        else:
            is_by_rows = options.need_rows or options.odds or len(self.models) > len(options.pred_col)
            found = [] if is_by_rows or self.preview.rows < 2 else self._proposed()
            if not found or not self._fits(found[0], found[1:]):
                return None
        if len(found) > 2 and not self.several:
            fixes = [Fix("that is the prediction", {"pred_col": (each.name,)}) for each in found[1:]]
            raise XentError(
                f"{self.preview.table.name} has several predictions.", fixes=[*fixes, Fix("rank them", {}, "compare")]
            )
        return found

    def _proposed(self) -> Profiles:
        truth = self.given or self.p or self.labels
        if not self.preview.table.has_header and len(self.free + self.models) == len(self.preview.columns):
            truth = truth or self.free[:1]
        others = without(self.free, truth, self.labels)
        if len(truth) > 1 or not all(each.is_number for each in truth + (self.models or others)):
            return []
        if self.p:
            q = [each for each in others if each.key == "q"]
            others = [each for each in others if each in q or (self.several and summing_down([each]))]
        elif self.options.conventions.expects_probabilities and (
            self.options.columns or not truth or (summing_down(truth) and not truth[0].is_certain)
        ):
            others = summing_down(others) or others
        truth = truth or self._unnamed_truth(others)
        predictions = self.models or without(others, truth)
        return truth + predictions if truth and predictions else []

    def _unnamed_truth(self, columns: Profiles) -> Profiles:
        options, every = self.options, columns + self.models
        if options.normalize:
            fits = len(every) == 2 and all(each.is_text for each in self.outcomes)
        else:
            fits = (
                not options.conventions.are_logs
                and summing_down(every) == every
                and sum(each.is_whole for each in every) < 2
            )
        is_by_rows = bool(self.outcomes) and (bool(self.models) or add_up_by_row(every))
        is_by_rows |= any(each.is_fraction for each in without(self.free, every))  # so the sums are a coincidence
        if not columns or len(every) < 2 or not (options.columns or (fits and not is_by_rows)):
            return []
        plain = [each for each in columns if not each.says(PREDICTION_WORDS | {"model"})]
        if options.columns or not self.preview.table.has_header:
            return (plain or columns)[:1]
        fixes = {each: Fix("that is the truth", {"true_col": each.name}) for each in columns}
        candidates = [
            Candidate([each], Standing.NAMED if each in plain else Standing.PLAUSIBLE, fixes[each]) for each in columns
        ]
        problem = f"{self.preview.table.name} has distributions running downwards, but which is the truth?"
        return judge(candidates, none=problem, several=problem)

    def _fits(self, truth: Profile, predictions: Profiles) -> bool:
        conventions, one_a_model = self.options.conventions, len(predictions) == 1 or bool(self.models)
        is_pair = bool(self.p or (self.outcomes and one_a_model))  # by their names
        has_labels = bool(self.p and self.labels)
        if conventions.are_weights:
            fits = (one_a_model or is_pair) and not has_labels
        elif not summing_down([truth]):
            # For counts or a slip, an error about the sum says more than one about a label.
            is_tally = (
                truth.is_distinct
                and len(predictions) == 1
                and any(each.is_text and each.is_distinct for each in profiles(self.preview))
            )
            are_counts = (bool(self.given and self.models) or is_tally) and all(
                each.is_whole and not each.is_certain for each in (truth, *predictions)
            )
            is_listed = (
                is_pair
                and len(self.preview.columns) > 2
                and not has_labels
                and not add_up_by_row([truth, *predictions])
            )
            return (are_counts or is_listed) and not truth.is_certain and not conventions.are_logs
        elif conventions.are_logs:
            if one_a_model and not is_pair and not truth.is_certain:
                raise either_way(self.preview.table.name)
            fits = is_pair or not truth.is_certain
        elif truth.is_certain:
            are_classes = not one_a_model and add_up_by_row(predictions)
            fits = (
                summing_down(predictions) == predictions
                and not are_classes
                and not all(each.is_whole for each in predictions)
            )
        else:
            fits = is_pair or summing_down(predictions) == predictions
        if fits and truth.is_certain:
            raise either_way(self.preview.table.name)
        return fits


def lone_column(preview: Preview, choice: str | None, option: str, options: Options) -> Profile | None:
    """A table's one column of numbers, beside any that only names the outcomes, as x does in x,p."""
    columns = chosen(preview, choice, option) or number_columns(preview, options)
    if len(columns) == 2 and not choice and columns[0].is_whole and columns[0].is_distinct and columns[1].is_number:
        is_vector = summing_down(columns[1:]) or columns[1].key in COUNT_NAMES
        columns = columns[1:] if is_vector and not columns[0].is_usual_truth else columns
    return columns[0] if len(columns) == 1 and columns[0].is_number and preview.rows > 1 else None


def lone_columns_run_downwards(columns: Profiles, options: Options, *, labelled: bool) -> bool:
    """Whether one column in each file is a distribution, and not a yes/no question a row. Any truth's comes first."""
    conventions, truth = options.conventions, None if labelled else columns[0]
    are_counts = conventions.expects_probabilities and all(each.key in COUNT_NAMES for each in columns)
    if truth and truth.span.high > 1 and (conventions.normalize or are_counts):
        return True
    summed = columns if conventions.scale == "probabilities" else [truth] if truth else []
    if not summed or not all(summing_down([each]) for each in summed):
        return False
    if (not truth or truth.is_certain) and conventions.expects_probabilities:
        raise either_way("The input")
    return truth is not None and not truth.is_certain


def has_truth_row(preview: Preview, options: Options, *, several: bool) -> bool:
    """Whether a table with no header is a truth above its predictions."""
    table, is_plain, columns = preview.table, options.conventions.expects_probabilities, profiles(preview)
    if (
        options.true_col
        or options.pred_col
        or options.columns
        or options.binary
        or (table.has_header and not preview.has_default_header)
    ):
        return False
    if not (set(preview.kinds) == {"number"} or preview.kinds == ["list"]) or not len(values := numbers(columns)):
        return False
    if values.shape[1] < 2 or abs(values[0].sum() - 1) > sum_tolerance(values.shape[1]) or values[0].min() < 0:
        return False
    starts_with_label = columns[0].is_whole and columns[0].span.low >= 0
    if is_plain and not add_up_by_row(columns, float(starts_with_label)):
        return False
    is_few = preview.complete and preview.rows <= (_MOST_MODELS_UNDER_A_TRUTH if several else 2)
    if table.has_header or not (all_whole(values[0]) or is_few) or preview.rows == 1:
        raise XentError(f"{table.name} holds predictions, but no truth.", "Give one with --true or --label.")
    if starts_with_label and (len(columns) == 2 or not is_plain or add_up_by_row(columns[1:], 1.0)):
        problem = f"{table.name} could be a truth above its predictions, or a label and a prediction a row."
        advice = "For a truth above, give it with --true and only the rest as the table."
        raise XentError(problem, advice, [Fix("the first column holds labels", {"true_col": "1"})])
    return True
