"""Every set of columns that could be the prediction, and how well each stands."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from xentcli.core.arrays import Array, lazy
from xentcli.errors import Fix, XentError
from xentcli.infer.judge import Candidate, Standing, leaders
from xentcli.infer.profiles import (
    CONFIDENCE_WORDS,
    PICK_WORDS,
    Profile,
    Profiles,
    add_up_by_row,
    are_fractions,
    cells,
    described,
    free_columns,
    in_order,
    numbers,
    spelled,
    where,
    without,
)
from xentcli.infer.scores import ANY_SCALE_WORDS, named_for_labels, score_sets
from xentcli.infer.sums import summing_sets, with_empty_classes
from xentcli.read.classes import spelled_as_labels
from xentcli.read.options import Options
from xentcli.tables.preview import Preview
from xentcli.text.affixes import cores
from xentcli.text.names import PREDICTION_WORDS, SCALE_WORDS, SERIES_WORDS, loose_key, whole_number, words
from xentcli.text.numbers import is_missing

Prediction = Candidate[Profiles]

_ENOUGH_ROWS = 10  # in fewer, a column may stay within some range by chance
_ENOUGH_CELLS = 200_000
_BARE_WORDS = PREDICTION_WORDS | {"y", "hat", "yhat", "ypred"}
_PROBABILITY_WORDS = SCALE_WORDS["probabilities"]


@dataclass(frozen=True)
class Known:
    """What is known of the truth when the predictions are looked for."""

    labels: Sequence[str] = ()  # or the names of its classes
    width: int | None = None  # if it is made of vectors; 0 where there is no truth
    columns: Sequence[Profile] = ()


class PredictionSearch:
    def __init__(
        self, preview: Preview, options: Options, known: Known, *, among: Profiles | None = None, several: bool = False
    ) -> None:
        self.several = several
        self.preview, self.options, self.known, self.conventions = preview, options, known, options.conventions
        labels = (*known.labels, *(options.class_names or ()))
        self.labels = {loose_key(label) for label in labels if label.isalpha() or not is_missing(label)}
        is_soft = known.width is None and any(each.is_fraction for each in known.columns)
        self.is_yes_no = len(self.labels) <= 2 or options.positive is not None or is_soft
        self.truth = next((each for each in known.columns if each.preview is preview and known.width is None), None)
        free = without(free_columns(preview, options), known.columns) if among is None else among
        self.free = [each for each in free if not each.is_id or loose_key(each.name) in self.labels]
        self.numbers = [each for each in self.free if each.is_number]

    def candidates(self) -> list[Prediction]:
        found = self._proposed()
        if not self.preview.complete and all(each.standing < Standing.BORNE_OUT for each in found):
            # In a sorted table a probability may start as a long run of zeros.
            runs = [each for each in self.numbers if each.is_certain and not each.is_extra and len(each.texts) == 1]
            if [each for each in runs if not each.is_constant]:
                return self._proposed()
        return found

    def candidate(self, columns: Profiles, standing: Standing, doubt: str = "") -> Prediction:
        choice, meaning = spelled(columns), "that is the prediction" if len(columns) == 1 else "those are the classes"
        return Candidate(
            columns,
            standing,
            Fix(meaning, {"col": choice} if self.known.width == 0 else {"pred_col": (choice,)}),
            doubt,
        )

    def _proposed(self) -> list[Prediction]:
        found = [self.candidate([each], self._standing_of_list(each)) for each in self.free if each.is_list]
        if not self.numbers:
            return found + self._refusals()
        if self.conventions.scale in ("logits", "odds") or self.conventions.normalize:
            scores = without(self.numbers, self.hard_picks) or self.numbers
            if not all(each.is_whole for each in scores):  # dummies and flags, beside real scores
                scores = [each for each in scores if not each.is_certain or each.span.low == each.span.high]
            sets = score_sets(scores, self.labels, self.conventions, all_named=bool(self.options.classes))
            found += [self.candidate(*each) for each in sets]
            if self.options.logits and self.is_yes_no and len(leaders(found)) > 1:  # or one of them is the logit of yes
                found += [self.candidate([each], Standing.ASK) for each in scores[:20] if each.span.low < 0]
            return found
        if self.conventions.binary and self.known.width not in (None, 1):
            return [*found, self._questions()]
        summing = list(self._summing())
        found += summing or self._misfits()
        if self.known.width in (None, 1):
            claimed = (each.choice for each in found if summing or each.standing > Standing.MISFIT)
            found += self._lone_columns(without(self.numbers, self.hard_picks, *claimed), summing)
        found += self._certainties(found)
        if all(each.standing < Standing.MISFIT and not each.doubt for each in found):
            found += self._last_resort(found) or self._refusals()
        return found

    def _probabilities(self, columns: Profiles) -> Array:
        values, ignored = cells(columns), self.options.ignore_label
        if columns and self.truth and ignored is not None:  # such rows are often padding, and may be most of the table
            labels = self.preview.text_column(self.truth.index)
            values = values[labels.where(lambda label: loose_key(label) != loose_key(ignored))]
        return np.exp(values) if self.conventions.scale == "logprobs" else values

    @lazy
    def hard_picks(self) -> Profiles:
        """Columns of predicted labels or, in a file of predictions, of copies of the true ones."""

        def holds_labels(column: Profile) -> bool:
            values = {loose_key(text) for text in column.texts if not is_missing(text)}
            are_positions = len(self.preview.columns) > 3 and all(map(str.isdigit, values))
            return column.is_text or (column.is_whole and (values <= self.labels | {"0", "1"} or are_positions))

        named = [
            each
            for each in self.free
            if (each.says(PICK_WORDS) or each.is_usual_truth) and not each.says(ANY_SCALE_WORDS)
        ]
        return [
            each
            for each in named
            if (each.is_text or each.is_whole) and not self._names_a_label(each) and holds_labels(each)
        ]

    def _names_a_label(self, column: Profile) -> bool:
        usual = _BARE_WORDS - {"y"} | {"class"}
        spellings = cores(column.name) if self.preview.table.has_header else ()
        return any(loose_key(core) in self.labels and words(" ".join(affixes)) <= usual for affixes, core in spellings)

    def _is_on_another_scale(self, column: Profile) -> bool:
        scales = {scale for scale, wanted in SCALE_WORDS.items() if column.says(wanted)}
        return bool(scales) and self.conventions.scale != ("logprobs" if "logprobs" in scales else min(scales))

    def _standing_of_list(self, column: Profile) -> Standing:
        is_elsewhere = self._is_on_another_scale(column)
        is_named = column.says(PREDICTION_WORDS | ANY_SCALE_WORDS) and not is_elsewhere
        try:
            values = self._probabilities([column])
        except XentError:  # lists such as input_ids differ in length, and are no fault in the table
            return Standing.BORNE_OUT if is_named else Standing.LAST_RESORT
        complete = np.flatnonzero(~np.isnan(values.max(axis=1)))
        values = values[complete[: max(_ENOUGH_CELLS // values.shape[1], 3)]]
        adds_up = len(values) > 0 and np.mean(abs(values.sum(axis=1) - 1) <= 0.2) >= 0.5 and values.min() >= 0
        if self.conventions.scale == "logits":
            fits = not adds_up and not column.is_feature
        else:
            fits = adds_up or self.conventions.binary or self.conventions.normalize or self.options.odds
        if not fits or not (is_named or (values != np.floor(values)).any()):
            return Standing.MISFIT if is_named or is_elsewhere else Standing.LAST_RESORT
        return Standing.NAMED if is_named else Standing.BORNE_OUT if adds_up else Standing.PLAUSIBLE

    def _questions(self) -> Prediction:
        """A column for each question of a multi-label truth."""
        likely = where(self.numbers, are_fractions(self._probabilities(self.numbers))) or self.numbers
        for classes, _ in named_for_labels(self.numbers, self.labels):
            if not set(classes).isdisjoint(likely):
                return self.candidate(classes, Standing.BORNE_OUT)
        plain = [each for each in likely if not each.is_bookkeeping] or likely
        return self.candidate([each for each in plain if each.says(PREDICTION_WORDS)] or plain, Standing.PLAUSIBLE)

    def _summing(self) -> Iterator[Prediction]:
        values, positions = self._probabilities(self.numbers), [whole_number(label) for label in self.labels]
        zeros = without(where(self.numbers, ~(values != 0).any(axis=0)), self.hard_picks)
        for core in summing_sets(self.numbers, values, self.labels):
            classes, unsettled = with_empty_classes(core, zeros, self.labels)
            names = spelled_as_labels([each.name for each in classes], list(self.labels)) if self.labels else ()
            is_named = self.preview.table.has_header and not self.labels.isdisjoint(map(loose_key, names))
            by_position = not is_named and bool(positions) and None not in positions
            if by_position and (shifting := [each for each in unsettled if each.index < classes[-1].index]):
                yield from (
                    self.candidate(each, Standing.BORNE_OUT) for each in (classes, in_order(classes + shifting))
                )
                continue
            if not by_position or max(filter(None, positions), default=0) >= len(classes) + (0 not in positions):
                classes = in_order(classes + unsettled)
            fits = by_position or self.known.width is not None or self.options.classes
            is_named = is_named or classes[0].says(PREDICTION_WORDS)
            yield self.candidate(
                classes, Standing.NAMED if is_named else Standing.BORNE_OUT if fits else Standing.MISFIT
            )

    def _misfits(self) -> Iterator[Prediction]:
        """Columns named for the labels, whose rows do not add up."""
        for classes, others in named_for_labels([each for each in self.numbers if not each.is_certain], self.labels):
            if classes[0].is_feature or classes[0].says(SERIES_WORDS) or self._are_models(classes):
                continue
            standing = Standing.MISFIT if self._is_on_another_scale(classes[0]) else Standing.BORNE_OUT
            # A class may have no rows yet. No sum tells it from another fraction among yes/no questions, so ask.
            kind = classes[0].is_fraction, classes[0].is_whole
            alike = [each for each in others if (each.is_fraction, each.is_whole) == kind and not each.is_extra]
            yield self.candidate(in_order(classes + (alike if len(classes) > 1 else others)), standing)
            if alike and len(classes) > 1 and self.conventions.binary:
                yield self.candidate(classes, standing)

    def _are_models(self, columns: Profiles) -> bool:
        """Models of one yes/no truth rise and fall together, as its two classes cannot."""
        if not (self.several and self.is_yes_no and len(columns) > 1 and all(each.is_fraction for each in columns)):
            return False
        values = numbers(columns[:2])
        return len(values) > 1 and bool(np.cov(values.T)[0, 1] > 0)

    def _lone_columns(self, columns: Profiles, summing: list[Prediction]) -> Iterator[Prediction]:
        """One probability of yes a row."""
        columns = [each for each in columns if not each.is_certain and not self._is_on_another_scale(each)]
        if summing:
            columns = [
                each
                for each in columns
                if (self._is_named(each) or self._is_a_rival(each))
                and not any(_repeats(each, own.choice) for own in summing)
            ]
        within = set(where(columns, are_fractions(self._probabilities(columns))))
        # Beside other fractions, a column that lies within [0, 1] for a few rows may as well be a logit.
        may_be_logit = self.preview.rows < _ENOUGH_ROWS and any(
            not (each in within or each.is_whole or each.is_extra) for each in columns
        )
        vary = any(each.span.low < each.span.high for each in within) and self.preview.rows > 2
        has_named = bool(summing) or any(map(self._is_named, within))
        for column in columns if self.is_yes_no or len(columns) < 50 else ():
            is_named = self._is_named(column)
            if column not in within:
                yield from [self.candidate([column], Standing.PLAUSIBLE)] if is_named and self.is_yes_no else []
            elif doubt := self._doubt(column):
                is_evident = any(len(each.texts) > 1 for each in self.hard_picks) and column.says(CONFIDENCE_WORDS)
                yield (
                    Candidate([column], Standing.ASK, None, doubt)
                    if is_evident
                    else self.candidate([column], Standing.ASK, doubt)
                )
            elif column.is_bookkeeping and not is_named:
                yield from (
                    [self.candidate([column], Standing.PLAUSIBLE if len(within) == 1 else Standing.ASK)]
                    if column.says(CONFIDENCE_WORDS)
                    else []
                )
            elif not self.is_yes_no or column.is_feature or (vary and column.is_constant):
                yield self.candidate(
                    [column], Standing.ASK if self.hard_picks and not is_named else Standing.LAST_RESORT
                )
            elif is_named or (has_named and self._foretells(column, within)):
                yield self.candidate([column], Standing.NAMED)
            elif self._disagrees_with_the_picks(column):
                yield self.candidate([column], Standing.ASK, self._refusals()[0].doubt)
            else:
                yield self.candidate([column], Standing.ASK if may_be_logit else Standing.PLAUSIBLE)

    def _is_a_rival(self, column: Profile) -> bool:
        return (
            self.several
            and self.is_yes_no
            and column.is_fraction
            and not column.is_extra
            and self._foretells(column, set())
        )

    def _disagrees_with_the_picks(self, column: Profile) -> bool:
        """A model's own probability has a threshold that tells its two picks apart."""
        picks = [each for each in self.hard_picks if each.says(PICK_WORDS) and len(each.texts) == 2]
        values = cells([column])[:, 0]
        for pick in picks:
            is_first = self.preview.text_column(pick.index).codes == 0
            first, second = values[is_first], values[~is_first]
            if not (first.min() < second.max() and second.min() < first.max()):
                return False
        return bool(picks)

    def _is_named(self, column: Profile) -> bool:
        """As a prediction, for a label or, as in a Kaggle submission, after the truth's column."""
        if self._names_a_label(column) or self._is_named_as_the_truth(column):
            return True
        is_bare = set() < column.words - {"y"} <= _BARE_WORDS
        return not column.is_bookkeeping and (is_bare or column.says(PREDICTION_WORDS - {"score", "scores"}))

    def _is_named_as_the_truth(self, column: Profile) -> bool:
        return bool(column.key) and column.key in [each.key for each in self.known.columns]

    def _doubt(self, column: Profile) -> str:
        """The confidence in the picked class is never below a half, though the pick varies."""
        preview, says_so = self.preview, column.says(CONFIDENCE_WORDS)
        is_of_the_true_class = column.says({"true", "correct", "gold"}) and column.says({"class", "label"})
        if self.known.width != 0 and is_of_the_true_class and not self._is_named_as_the_truth(column):
            return f"{described([column])} is named as the probability of the true class, whose loss selfinfo gives."
        if self.conventions.are_logs or not (says_so or self.hard_picks):
            return ""
        if not says_so or self.is_yes_no:
            if not preview.always(
                ("at least half", column), lambda block: ~(preview.numbers_in(block, [column.index])[:, 0] < 0.5)
            ):
                return ""
            is_evident = says_so and len(self.labels) > 1 and preview.rows >= _ENOUGH_ROWS
            if not is_evident and all(each.is_constant for each in self.hard_picks):
                return ""
        problem = "looks like the confidence in the picked class, and a loss needs the probability of one fixed class"
        return f"{described([column])} {problem}."

    def _foretells(self, column: Profile, rivals: set[Profile]) -> bool:
        """Whether it does better than the frequency of yes, so that a rival's name does not outvote it."""
        is_outvoted = (
            any(each.words <= _BARE_WORDS for each in rivals if each.words) and self.preview.rows < _ENOUGH_ROWS
        )
        if not self.truth or is_outvoted:
            return False
        is_first = self.preview.text_column(self.truth.index).codes == 0
        q = cells([column])[:, 0]
        error = min(np.nanmean(np.square(is_first - q)), np.nanmean(np.square(~is_first - q)))
        return bool(error < (is_first.var() or 0.25))

    def _certainties(self, others: list[Prediction]) -> Iterator[Prediction]:
        """Nothing but 0 and 1 is a prediction only under the name of a class or a probability, as a full tree gives."""
        certain = [each for each in self.numbers if each.is_certain]
        named = [
            each
            for each in certain
            if self._names_a_label(each) or (each.says(ANY_SCALE_WORDS) and not each.is_bookkeeping)
        ]
        sets = [each for each in (named, certain) if named and add_up_by_row(each, 1.0)][:1]
        has_rival = any(each.standing > Standing.ASK or each.doubt for each in others)
        for columns in sets or ([[each] for each in named] if self.known.width in (None, 1) else []):
            is_taken = not has_rival or columns[0].says(_PROBABILITY_WORDS)
            yield self.candidate(columns, Standing.PLAUSIBLE if is_taken else Standing.ASK)

    def _last_resort(self, others: list[Prediction]) -> list[Prediction]:
        """All the plain numbers, whose fault then has a line and a remedy."""
        plain = [
            each
            for each in without(self.numbers, self.hard_picks)
            if not (each.is_bookkeeping or (each.is_feature and self.hard_picks))
        ]
        if self.known.width != 0 and self.preview.table.has_header:
            plain = [each for each in plain if not each.is_whole] or [each for each in plain if not each.is_certain]
        if not plain or any(each.choice == plain for each in others):
            return []
        if (
            self.known.width != 0
            and all(each.is_fraction and each.says(SCALE_WORDS["logits"]) for each in plain)
            and self.conventions.scale != "logits"
        ):
            doubt = f"{described(plain)} is named for logits, but could be probabilities."
            return [
                Candidate(plain, Standing.ASK, Fix("they are logits", {"logits": True}), doubt),
                self.candidate(plain, Standing.ASK),
            ]
        return [
            self.candidate(plain, Standing.MISFIT if len(plain) >= max(len(self.labels), 2) else Standing.LAST_RESORT)
        ]

    def _refusals(self) -> list[Prediction]:
        """What is no prediction, to say so."""
        if picks := self.hard_picks[:1]:
            doubt = f"{described(picks)} holds hard predictions, and a loss needs probabilities."
            return [self.candidate(picks, Standing.ASK, doubt)]
        flags = [each for each in self.numbers if each.is_certain]
        if not flags:
            return []
        doubt = f"{described(flags)} holds nothing but 0 and 1, and a loss needs probabilities."
        return [
            Candidate(flags, Standing.ASK, None, doubt)
            if flags[0].is_bookkeeping
            else self.candidate(flags, Standing.ASK, doubt)
        ]


def _repeats(column: Profile, classes: Profiles) -> bool:
    """Whether each row only repeats one of a set's numbers, as the probability of its pick does."""
    return not (abs(cells(classes) - cells([column])).min(axis=1) > 0.006).any()
