"""A truth and predictions that are one vector each: typed, or a column running down a table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from xentcli.core.batch import Adjustments
from xentcli.core.rules import sums_to_one
from xentcli.errors import XentError
from xentcli.inputs import roles
from xentcli.inputs.choices import Choices
from xentcli.inputs.downwards import read_downwards
from xentcli.inputs.given import Given
from xentcli.inputs.reading import Reading
from xentcli.inputs.typed_pair import pair_in_memory
from xentcli.tables.preview import Preview


@dataclass(eq=False)
class Columns:
    sample: Preview
    columns: list[int]


@dataclass(eq=False)
class DownwardPair:
    labels: list[str] | None  # the truth; without them, that is the first vector
    sources: list[Given | Columns]
    names: list[str] | None  # of the models; without them, their columns'
    choices: Choices

    def reading(self) -> Reading:
        givens, notes, adjustments = list[Given](), list[str](), Adjustments()
        for source in self.sources:
            if isinstance(source, Given):
                givens.append(source)
                continue
            table, described = source.sample.table, roles.described(source.sample, source.columns)
            read, skipped = read_downwards(source.sample, source.columns, self.choices)
            self._check_positions(read[0], skipped)
            givens += read
            adjustments += skipped
            notes += [*table.notes, f"{table.name}: {described} read downwards, as one distribution each."]
        self._check_sums(givens)
        if self.names is None:
            notes.append(f"The truth is {givens[0].title}.")
        truth = self.labels or givens.pop(0)
        reading = pair_in_memory(truth, givens, self.names or [given.title for given in givens], self.choices)
        return replace(reading, notes=notes + reading.notes, adjustments=adjustments)

    def rehearse(self) -> None:
        """Nothing can be tried before the whole column is read."""

    def _check_positions(self, read: Given, skipped: Adjustments) -> None:
        if skipped.missing and not read.names and len(self.sources) > 1:
            problem = f"Leaving out the missing rows of {read.title} would shift its classes against the other side's."
            raise XentError(problem, "Fill them in, or add a column that names the classes.")

    def _check_sums(self, givens: list[Given]) -> None:
        """A column that does not add up has other remedies than a typed list."""
        conventions = self.choices.conventions
        for given in givens if conventions.expects_probabilities and not conventions.binary else ():
            if given.origin and given.values.min() >= 0 and not sums_to_one(given.values.sum(), given.width):
                raise XentError(
                    f"{given.place(0, None)} adds up to {given.values.sum():.10g}, not 1.",
                    "Add --normalize for counts, --logits for raw scores, or --binary for a yes/no prediction a row.",
                )


def pair_of_sources(
    truth: Given | Preview | list[str], predictions: Sequence[Given | Preview], names: list[str], choices: Choices
) -> DownwardPair | None:
    """Separate sources that are one vector each, as in `kl p.csv q.csv`."""
    labels = truth if isinstance(truth, list) else None
    if (choices.need_rows and not choices.columns) or len(choices.pred_col) > 1 or len(labels or ()) > 1:
        return None
    found = [_vector(source, next(iter(choices.pred_col), None), "--pred-col", choices) for source in predictions]
    if not isinstance(truth, list):
        found.insert(0, _vector(truth, choices.true_col, "--true-col", choices))
    vectors = [vector for vector in found if vector is not None]
    if len(vectors) < len(found):
        return None
    settled = choices.columns or isinstance(truth, Given)
    if settled or _run_downwards([each for each in vectors if isinstance(each, Columns)], labels is not None, choices):
        return DownwardPair(labels, vectors, names, choices)
    return None


def _vector(source: Given | Preview, choice: str | None, option: str, choices: Choices) -> Given | Columns | None:
    if isinstance(source, Given):
        return source if source.rows == 1 and source.width > 1 else None
    columns = source.table.select(choice, option) if choice else roles.number_columns(source, choices)
    if len(columns) == 2 and not choice and source.kinds[columns[0]] == source.kinds[columns[1]] == "number":
        summing = source.summing_down(columns)  # as in x,p, where x only names the outcomes
        if summing == columns[1:] and source.holding_whole_numbers(columns) == columns[:1]:
            columns = summing if source.is_distinct(columns[0]) else columns
    lone = len(columns) == 1 and source.kinds[columns[0]] == "number" and source.rows > 1
    return Columns(source, columns) if lone else None


def _run_downwards(tables: list[Columns], labelled: bool, choices: Choices) -> bool:
    """Whether lone columns are distributions, and not a yes/no question a row. The truth's, if any, comes first."""
    conventions, first = choices.conventions, tables[0]
    if conventions.normalize and not labelled and first.sample.numbers(first.columns).max(initial=0) > 1:
        return True
    summed = tables if conventions.scale == "probabilities" else [] if labelled else [first]
    if not summed or not all(each.sample.summing_down(each.columns) for each in summed):
        return False
    if not labelled and not first.sample.is_whole(first.columns[0]):
        return True
    if first.sample.complete and conventions.expects_probabilities:
        raise roles.either_way("The input")
    return False
