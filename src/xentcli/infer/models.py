"""The models in one table: those that --pred-col names, or else those that its columns bear out."""

import re

import numpy as np

from xentcli.errors import Fix, UsageError, XentError
from xentcli.infer.judge import Standing, judge, leaders
from xentcli.infer.predictions import Known, PredictionSearch
from xentcli.infer.profiles import WEIGHT_NAMES, Profiles, chosen, described, numbers, selection, spelled
from xentcli.infer.scores import named_for_labels
from xentcli.read.options import Options
from xentcli.read.plan import Selection
from xentcli.tables.preview import Preview
from xentcli.text.affixes import families
from xentcli.text.names import SERIES_WORDS, listed

_ENOUGH_ROWS = 8


def models_in(
    preview: Preview, name: str, options: Options, known: Known, *, several: bool, is_alone: bool
) -> list[Selection]:
    """`name` is the table's, and `is_alone` is whether no other table has models."""
    found: list[tuple[str, Profiles]] = []
    for choice in options.pred_col:
        sets = [columns := chosen(preview, choice, "--pred-col")]
        if not set(columns).isdisjoint(known.columns):
            raise UsageError(f"--pred-col {choice} includes the truth's own column.", "Choose other columns.")
        if several and len(columns) > 1:
            sets = _split(
                PredictionSearch(preview, options, known, among=columns, several=True),
                is_glob=bool(re.search(r"[*?[]", choice)),
            )
        found += [(_title(each) if len(sets) > 1 else choice, each) for each in sets]
    if not options.pred_col:
        sets = _inferred(PredictionSearch(preview, options, known, several=several), several=several)
        found = [(_title(each) if len(sets) > 1 else name, each) for each in sets]
    if not is_alone:
        found = [(f"{name}: {title}" if len(found) > 1 else name, each) for title, each in found]
    return [selection(each, title, listed=bool(options.pred_col)) for title, each in found]


def _inferred(search: PredictionSearch, *, several: bool) -> list[Profiles]:
    preview, candidates = search.preview, search.candidates()
    models = [each.choice for each in leaders(candidates) if each.standing >= Standing.PLAUSIBLE]
    if several and any(len(each) > 1 for each in models):  # a model's classes bear it out, whatever a rival is named
        models = [each.choice for each in candidates if each.standing >= Standing.BORNE_OUT] or models
    if several and len(models) == 1:  # a comparison needs a rival, so a weaker claim will do
        models = [
            each.choice
            for each in candidates
            if each.standing >= Standing.PLAUSIBLE and (each.choice[0].is_fraction or each.choice in models)
        ]
    are_models = len(models) > 1 and sum(map(len, models)) == len({column for each in models for column in each})
    if several and are_models:
        return sorted(models, key=lambda each: each[0].index)
    try:
        columns = judge(
            candidates,
            none=f"{preview.table.name} has no column of probabilities to take as the prediction.",
            several=f"{preview.table.name} has more than one set of columns that could be the prediction.",
            advice=f"Save the model's predict_proba output. The columns are: {listed(preview.columns, 30)}.",
        )
    except XentError as refusal:
        if are_models and WEIGHT_NAMES.isdisjoint(preview.keys):
            refusal.fixes.append(Fix("they are models to rank", {"pred_col": tuple(map(spelled, models))}, "compare"))
        raise
    _refuse_models_or_classes(search, columns, several=several)
    return [columns]


def _split(search: PredictionSearch, *, is_glob: bool) -> list[Profiles]:
    """In a comparison, one choice may stand for several models."""
    columns, conventions = search.free, search.conventions
    if all(each.is_list for each in columns):
        return [[each] for each in columns]
    if is_glob:
        _refuse_models_or_classes(search, columns, several=True)
    if conventions.scale in ("logits", "odds") or conventions.normalize or conventions.binary:
        return [columns]
    sets = [each.choice for each in search.candidates() if len(each.choice) > 1 and each.standing >= Standing.BORNE_OUT]
    if len(sets) > 1 and sum(map(len, sets)) == len(columns):
        return sets
    return [[each] for each in columns] if search.is_yes_no and search.known.width is None and not sets else [columns]


def _refuse_models_or_classes(search: PredictionSearch, columns: Profiles, *, several: bool) -> None:
    """Beside yes/no labels, columns of logits that are not named for them could be either."""
    is_unsettled = search.options.logits and not search.options.classes and search.preview.table.has_header
    if not is_unsettled or len(columns) < 2 or not search.is_yes_no or search.known.width is not None:
        return
    if any(not classes[0].says(SERIES_WORDS) for classes, _ in named_for_labels(columns, search.labels)):
        return
    values, names = numbers(columns), tuple(each.name for each in columns)
    if several or (len(columns) <= 20 and len(values) >= _ENOUGH_ROWS and np.corrcoef(values.T).min() > 0.5):
        fixes = [Fix("that is the prediction", {"pred_col": (name,)}) for name in names]
        fixes = [Fix("each is a model", {"pred_col": names})] if several else fixes
        fixes.append(Fix("they are one model's classes", {"pred_col": (",".join(names),)}))
        raise XentError(
            f"{described(columns)} could be the logits of several models, or of one model's classes.", fixes=fixes
        )


def _title(columns: Profiles) -> str:
    """What a model's columns have in common."""
    groups = families(dict(enumerate(each.name for each in columns)))
    shared = ("".join(affixes).strip("_ .:-") for affixes, group in groups.items() if len(group) == len(columns) > 1)
    return max(shared, key=len, default="") or ",".join(each.name for each in columns)
