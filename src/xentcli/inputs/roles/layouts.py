"""The layouts that are not a truth and a prediction in each row."""

from xentcli.core.rules import all_whole, sum_tolerance
from xentcli.errors import XentError
from xentcli.inputs.choices import Choices
from xentcli.inputs.roles.columns import alternatives, has_default_header, number_columns, without, worded
from xentcli.inputs.roles.truth import named_as_truth, names_the_rows, p_beside_q
from xentcli.tables.preview import Preview
from xentcli.text import names as usual


def either_way(name: str) -> XentError:
    problem = f"{name} could be one pair of distributions running downwards, or a yes/no prediction a row."
    return XentError(problem, "Add --columns for the first, or --binary for the second.")


def downward_pair(sample: Preview, choices: Choices, *, several: bool) -> tuple[int, list[int]] | None:
    """The truth's column and the predictions', if each is one distribution running downwards."""
    if choices.need_rows and not choices.columns:
        return None
    search = _DownwardSearch(sample, choices, several)
    pair = search.asked_for() if choices.columns else search.inferred()
    if pair and len(pair[1]) > 1 and not several:
        options = alternatives(sample, "--pred-col", [[column] for column in pair[1]])
        raise XentError(f"{sample.table.name} has several predictions.", f"Add {options}, or use xent compare.")
    return pair


class _DownwardSearch:
    def __init__(self, sample: Preview, choices: Choices, several: bool) -> None:
        self.sample, self.choices, self.several = sample, choices, several
        table = sample.table
        self.truths = table.select(choices.true_col, "--true-col") if choices.true_col else []
        self.chosen = [column for choice in choices.pred_col for column in table.select(choice, "--pred-col")]
        usual_truths = [] if self.truths else named_as_truth(sample, choices, self.chosen)
        self.p = None if self.truths else p_beside_q(sample, self.chosen)
        numbers = [column for column in number_columns(sample, choices) if sample.kinds[column] == "number"]
        # With only two columns of numbers, neither can be spared to name the rows.
        self.row_names = [
            column
            for column in usual_truths
            if (sample.kinds[column] == "text" or len(numbers) > 2) and names_the_rows(sample, column)
        ]
        self.labels = without(usual_truths, self.row_names)
        self.free = without(numbers, self.truths + self.chosen + self.row_names)

    def asked_for(self) -> tuple[int, list[int]]:
        vectors = self.sample.summing_down(self.free) if self.choices.conventions.expects_probabilities else []
        vectors = vectors if len(vectors) + len(self.truths + self.chosen) > 1 else self.free
        truth = self._named_truth()
        truth = self._truth_among(vectors, first_will_do=True) if truth is None and vectors else truth
        if truth is None or len(self.truths) > 1 or not (predictions := self._predictions(truth, vectors)):
            problem = "--columns needs one column for the truth and one for each prediction."
            raise XentError(problem, "Add --true-col and --pred-col.")
        return truth, predictions

    def inferred(self) -> tuple[int, list[int]] | None:
        if len(self.truths) > 1 or len(self.chosen) > len(self.choices.pred_col) or self.sample.rows < 2:
            return None
        truth = self._named_truth()
        if truth is None:
            return self._unnamed_pair()
        if self.sample.kinds[truth] != "number":
            return None
        predictions = self._beside(truth)
        return (truth, predictions) if predictions else None

    def _named_truth(self) -> int | None:
        if self.truths or self.p is not None:
            return self.truths[0] if self.truths else self.p
        if not self.sample.table.has_header:
            return (
                next(iter(self.free), None) if len(self.free) + len(self.chosen) == len(self.sample.columns) else None
            )
        return self.labels[0] if len(self.labels) == 1 else None

    def _predictions(self, truth: int, vectors: list[int]) -> list[int]:
        others = without(vectors, [truth, *self.labels])
        if self.chosen or self.p is None:
            return self.chosen or others
        q = self.sample.keys.index("q")
        return sorted({q, *self.sample.summing_down(others)}) if self.several else [q]

    def _beside(self, truth: int) -> list[int]:
        """The predictions for a known truth; empty if the table is to be read by rows."""
        sample, conventions = self.sample, self.choices.conventions
        others = self._predictions(truth, self.free)
        if not others or any(sample.kinds[column] != "number" for column in others):
            return []
        # Otherwise the columns could be the classes of a single model.
        one_a_model = len(others) == 1 or bool(self.chosen) or self.p is not None
        if conventions.normalize and conventions.scale == "probabilities" and one_a_model:
            return [] if self.p is not None and self.labels else self._unless_yes_no(truth, others)
        if not sample.summing_down([truth]):
            return others if self._lists_outcomes() else []
        if conventions.scale != "probabilities":
            return self._raw_scores(truth, others, one_a_model)
        summing = sample.summing_down(others)
        if sample.is_whole(truth):
            are_classes = not one_a_model and sample.rows_are_distributions(others)
            return self._unless_yes_no(truth, others) if summing == others and not are_classes else []
        if self.p is not None or (self.row_names and one_a_model):
            return others  # one that does not add up is an error, not a reason to read by rows
        return summing if summing == others or not self.chosen else []

    def _raw_scores(self, truth: int, others: list[int], one_a_model: bool) -> list[int]:
        """Logits have no sum to go by, so only names can say that they run downwards."""
        if self.p is not None:
            return self._unless_yes_no(truth, others)
        if self.sample.is_whole(truth):
            return []
        if one_a_model and not self.row_names:
            raise either_way(self.sample.table.name)
        return others

    def _lists_outcomes(self) -> bool:
        """Whether p and q stand beside named outcomes, so that a p that does not add up is counts or a slip."""
        named = self.p is not None and bool(self.row_names) and not self.labels
        return named and not self.sample.rows_are_distributions(self.free)

    def _unless_yes_no(self, truth: int, predictions: list[int]) -> list[int]:
        values = self.sample.numbers([truth])
        if not all_whole(values) or values.max(initial=0) > 1:
            return predictions
        if self.sample.complete:
            raise either_way(self.sample.table.name)
        return []

    def _unnamed_pair(self) -> tuple[int, list[int]] | None:
        sample, conventions = self.sample, self.choices.conventions
        if self.labels or conventions.scale != "probabilities":
            return None
        if self.row_names and (self.chosen or sample.rows_are_distributions(self.free)):
            return None
        if conventions.normalize:
            numbered = any(sample.kinds[column] == "number" for column in self.row_names)
            vectors = self.free if len(self.free + self.chosen) == 2 and not numbered else []
        else:
            vectors = sample.summing_down(self.free) if sample.summing_down(self.chosen) == self.chosen else []
        if not vectors or len(vectors + self.chosen) < 2 or (self.row_names and vectors != self.free):
            return None
        if not conventions.normalize and len(sample.holding_whole_numbers(vectors)) > 1:  # a one-hot truth in each row
            return None
        truth = self._truth_among(vectors, first_will_do=not sample.table.has_header)
        predictions = self._unless_yes_no(truth, self._predictions(truth, vectors))
        return (truth, predictions) if predictions else None

    def _truth_among(self, vectors: list[int], *, first_will_do: bool) -> int:
        plain = without(vectors, worded(self.sample, vectors, usual.PREDICTION_WORDS | {"model"}))
        if len(vectors) == 1 or len(plain) == 1 or first_will_do:
            return (plain or vectors)[0]
        options = alternatives(self.sample, "--true-col", [[column] for column in vectors])
        problem = f"{self.sample.table.name} has distributions running downwards, but which is the truth?"
        raise XentError(problem, f"Add {options}.")


def has_truth_row(sample: Preview, choices: Choices) -> bool:
    """Whether a table with no header is a truth above its predictions."""
    table, conventions, columns = sample.table, choices.conventions, list(range(len(sample.columns)))
    if choices.true_col or choices.pred_col or choices.columns or conventions.binary:
        return False
    if (table.has_header and not has_default_header(sample)) or not _starts_with_distribution(sample):
        return False
    first = sample.numbers(columns)[:, 0]
    starts_with_label = len(columns) > 1 and all_whole(first) and first.min() >= 0
    if conventions.expects_probabilities and not sample.rows_are_distributions(columns, float(starts_with_label)):
        return False
    if table.has_header:
        raise XentError(f"{table.name} has no truth.", "Give one with --true or --label.")
    rest_fits = len(columns) == 2 or not conventions.expects_probabilities
    if starts_with_label and (rest_fits or sample.rows_are_distributions(columns[1:], 1.0)):
        problem = f"{table.name} could be a truth above its predictions, or a label and a prediction a row."
        advice = (
            "For the first, give that truth with --true and only the rest as the table. "
            "For the second, add --true-col 1."
        )
        raise XentError(problem, advice)
    return True


def _starts_with_distribution(sample: Preview) -> bool:
    if set(sample.kinds) != {"number"} and sample.kinds != ["list"]:
        return False
    values = sample.numbers(range(len(sample.columns)))
    if not len(values) or (width := values.shape[1]) < 2:
        return False
    return bool(abs(values[0].sum() - 1) <= sum_tolerance(width) and values[0].min() >= 0)
