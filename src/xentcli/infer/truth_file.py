"""The truth in a file of its own, where the only column of labels needs no name."""

from collections.abc import Iterator

from xentcli.infer.judge import Standing, leaders
from xentcli.infer.predictions import Known, PredictionSearch
from xentcli.infer.profiles import Profiles, add_up_by_row, cells, number_columns, profiles, selection, without
from xentcli.infer.sums import summing_sets
from xentcli.infer.truth import Truth, TruthSearch, truth_candidate
from xentcli.read.alignment import find_by_name
from xentcli.read.classes import spelled_as_labels
from xentcli.read.options import Options
from xentcli.tables.preview import Preview
from xentcli.text.names import loose_key


class TruthFileSearch(TruthSearch):
    def __init__(self, preview: Preview, options: Options, predictions: Preview) -> None:
        super().__init__(preview, options)
        self.predictions, self.columns = predictions, profiles(preview)
        self.numbers = [each for each in number_columns(preview, options) if each.is_number]
        self.theirs = number_columns(predictions, options)

    def candidates(self) -> list[Truth]:
        filled = [each for each in self.free if each.is_number or each.is_text or each.is_list]
        left = [each for each in filled if not each.is_id and each.key != "usage"] or filled
        if not self.preview.table.has_header or self.preview.has_default_header:
            is_vector = left == self.numbers and (
                len(left) > 2 or len(self.theirs) == 2 or any(each.is_list for each in self.theirs)
            )
            return [truth_candidate(left, Standing.PLAUSIBLE)] if is_vector or len(left) == 1 else self._unnamed(left)
        if shared := self._namesakes():
            self.columns = without(self.columns, shared)  # y is then a class, as in x,y,z
            is_soft = any(each.is_fraction for each in shared)
            labels = leaders(self._labels())
            return labels if labels and not is_soft else [*labels, truth_candidate(shared, Standing.NAMED)]
        found = self._labels()
        if leaders(found):
            rivals = without(self._named_as_their_probability(left), *(each.choice for each in found))
            found += [truth_candidate([each], Standing.NAMED) for each in rivals]
        return found if leaders(found) else list(self._vectors()) or self._unnamed(left)

    def _namesakes(self) -> Profiles:
        """A column for each of the prediction's classes."""
        known = Known([each.name for each in self.numbers], width=0)
        leading = (
            leaders(PredictionSearch(self.predictions, self.options, known).candidates()) if self.numbers[1:] else []
        )
        names = (leading and selection(leading[0].choice).class_names) or ()
        if names and not self.options.binary and _are_flags_beside_one_probability(leading[0].choice):
            return []
        keys = set(map(loose_key, names and spelled_as_labels(names, known.labels)))
        shared = [each for each in self.numbers if loose_key(each.name) in keys]
        if names and self.numbers and find_by_name([each.name for each in self.numbers], names):
            shared = self.numbers
        are_answers = self.options.binary or all(each.is_certain for each in shared)
        return shared if len(shared) > 1 and (are_answers or add_up_by_row(shared, 0.9)) else []

    def _vectors(self) -> Iterator[Truth]:
        sets = (
            [self.numbers]
            if add_up_by_row(self.numbers, 1.0)
            else summing_sets(self.numbers, cells(self.numbers), set())
        )
        return (truth_candidate(columns, Standing.BORNE_OUT) for columns in sets or self.dummies)

    def _named_as_their_probability(self, columns: Profiles) -> Profiles:
        """A Kaggle submission names its one column of probabilities after the truth's."""
        their_fractions = [each.key for each in self.theirs if each.is_fraction]
        return [each for each in columns if each.key and each.key in their_fractions and each.could_be_labels]

    def _unnamed(self, columns: Profiles) -> list[Truth]:
        namesakes = self._named_as_their_probability(columns)
        own = [each for each in columns if not (each.key and each.key in self.predictions.keys)] or columns
        plain = [each for each in columns if not each.is_bookkeeping] or columns
        own = namesakes if len(namesakes) == 1 else [each for each in own if each in plain] or plain
        fitting = columns if len(columns) == 1 else self._fitting(own)
        # A column that both files hold may be a feature, but the labels are often saved with the predictions too.
        if len(namesakes) != 1 or not fitting:
            fitting = fitting + self._fitting(without(plain, own))
        if len(self.numbers) == len(self.theirs) > 1 and (not fitting or self.options.normalize or self.options.binary):
            return [truth_candidate(self.numbers, Standing.PLAUSIBLE)]
        return [truth_candidate([each], Standing.PLAUSIBLE) for each in fitting or (own if len(own) == 1 else [])]

    def _fitting(self, columns: Profiles) -> Profiles:
        return [each for each in columns[:60] if each.could_be_labels and self.labelling(each).fits]


def _are_flags_beside_one_probability(columns: Profiles) -> bool:
    """Flags and labels that were copied into the predictions' file are no classes."""
    probabilities = [each for each in columns if not each.is_certain]
    has_flags = len(probabilities) < len(columns)
    return has_flags and len(probabilities) < 2 and not add_up_by_row(columns, 1.0)
