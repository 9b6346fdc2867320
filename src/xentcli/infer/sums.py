"""The sets of columns whose rows add up to 1. Of nested sets the closest wins, and disjoint ones are rivals."""

import numpy as np

from xentcli.core.arrays import Array
from xentcli.infer.profiles import Profiles, are_fractions, are_within_0_and_1, in_order, name_families, where
from xentcli.text.affixes import spellings
from xentcli.text.names import loose_key

_EVERY_SUBSET_UP_TO = 12  # columns
_ROWS, _MOST_FAMILIES, _MOST_REMOVED = 200, 50, 20
_EXACT = 1e-12


def summing_sets(columns: Profiles, cells: Array, labels: set[str]) -> list[Profiles]:
    """`cells` are the columns' numbers as probabilities, and `labels` are loose keys. Columns of zeros are left out."""
    possible = are_within_0_and_1(cells) & (cells > 0).any(axis=0)
    columns, cells = where(columns, possible), cells[:: len(cells) // _ROWS + 1, possible]
    if len(columns) < 2 or not (has_fractions := are_fractions(cells)).any():
        return []
    is_labelled = np.array([loose_key(each.name) in labels for each in columns])
    is_extra = np.array([each.is_extra for each in columns]) & ~is_labelled
    is_metric = np.array([each.is_bookkeeping for each in columns]) & ~is_labelled
    varies = np.fmax.reduce(cells) > np.fmin.reduce(cells)
    suggested = [np.ones(len(columns), bool), ~is_extra, has_fractions, has_fractions & ~is_extra]
    others = []
    if is_extra.any() or len(columns) <= _EVERY_SUBSET_UP_TO or _gaps(cells, np.array(suggested))[0][0] > _EXACT:
        suggested += [
            np.array([each in family for each in columns]) for _, family in name_families(columns)[:_MOST_FAMILIES]
        ]
        closest = suggested[_gaps(cells, np.array(suggested))[0].argmin()]
        others = _other_subsets(np.nan_to_num(cells, posinf=2, neginf=2), [suggested[0], has_fractions, closest])
        if len(columns) > _EVERY_SUBSET_UP_TO:  # a small setting may happen to make up for rounding
            others += [each & ~is_extra for each in others if (each & is_extra).any()]
    subsets = np.array([*suggested, *others])
    gaps, shares = _gaps(cells, subsets)

    def count(trait: Array | bool) -> Array:
        counts: Array = (subsets & trait).sum(axis=1)
        return counts

    # A set that no name suggests must hold in nearly every row, and in more than one, lest it be a coincidence.
    is_suggested = np.arange(len(subsets)) < len(suggested)
    fits = np.where(is_suggested, shares >= 0.5, (shares >= 0.9) & (count(varies) > 1))
    fits &= count(has_fractions & ~is_metric) > 1  # p + loss is near 1, and p + confidence often is 1
    # Within rounding, names decide; and a constant among columns that vary is a setting.
    doubtful = count(is_extra | (~varies & varies.any() & (len(cells) > 3)))
    runs = (subsets[:, 1:] & ~subsets[:, :-1]).sum(axis=1) + subsets[:, 0]
    by_name = doubtful - len(columns) * count(is_labelled)
    by_shape = runs - len(columns) * is_suggested
    found = []
    while fits.any():
        tied = fits & (count(subsets[np.where(fits, gaps, np.inf).argmin()]) > 0)
        for slack, preference in ((4, by_name), (1.5, by_shape), (1, gaps)):
            tied &= gaps <= slack * gaps[tied].min() + _EXACT
            tied &= preference == preference[tied].min()
        best = subsets[tied.argmax()]
        found += [] if _is_beside_its_confidence(cells[:, best]) else [where(columns, best)]
        fits &= count(best) == 0
    return sorted(found, key=lambda each: each[0].index)


def _gaps(cells: Array, subsets: Array) -> tuple[Array, Array]:
    """For each subset: how far its rows are from 1 on average, and the share of them that are near enough."""
    members, sizes = subsets.T.astype(float), subsets.sum(axis=1)
    tolerances = np.where(sizes < 20, np.minimum(0.05, 0.005 * sizes), 0.2) + 1e-9
    is_known = np.isnan(cells) @ members == 0
    errors = np.minimum(abs(np.nan_to_num(np.where(cells < 0, 2, cells), posinf=2) @ members - 1), 0.25)
    rows = np.maximum(is_known.sum(axis=0), 1)
    return (errors * is_known).sum(axis=0) / rows, ((errors <= tolerances) & is_known).sum(axis=0) / rows


def _other_subsets(cells: Array, starts: list[Array]) -> list[Array]:
    """Every subset of a few columns. Of many, the likeliest within each of the `starts`."""
    count = cells.shape[1]
    if count <= _EVERY_SUBSET_UP_TO:
        return list((np.arange(1 << count)[:, None] >> np.arange(count)) & 1 == 1)
    found = []
    for kept in starts:
        if len(cells) > 2 * count:  # the weights under which the columns add up to 1 are ones and zeros
            found.append(np.linalg.lstsq(cells * kept, np.ones(len(cells)))[0] > 0.5)
        for _ in range(_MOST_REMOVED):  # each time without the column that best explains what is over
            excess = cells @ kept - 1
            left_over = np.where(kept, np.square(excess[:, None] - cells).sum(axis=0), np.inf)
            if left_over.min() >= np.square(excess).sum():
                break
            found.append(kept := kept & (np.arange(count) != left_over.argmin()))
    return found


def _is_beside_its_confidence(cells: Array) -> bool:
    """Two columns that are equal wherever they do not add up: p, and the larger of p and 1 − p."""
    off = cells[abs(cells.sum(axis=1) - 1) > 0.02]
    return cells.shape[1] == 2 and len(off) > 1 and bool((abs(off[:, 0] - off[:, 1]) < 0.006).all())


def with_empty_classes(core: Profiles, zeros: Profiles, labels: set[str]) -> tuple[Profiles, Profiles]:
    """The set with those columns of zeros that their names make classes, and the ones that no name settles."""
    if not core[0].preview.table.has_header:
        return in_order(core + [each for each in zeros if each.index > core[0].index]), []
    if zeros and (affixes := len(spellings([each.name for each in core]))) > 1:
        alike = [each for each in zeros if len(spellings([core[0].name, core[-1].name, each.name])) >= affixes]
        return in_order(core + [each for each in alike if not each.is_bookkeeping]), []
    labelled = [each for each in zeros if loose_key(each.name) in labels]
    return in_order(core + labelled), [each for each in zeros if each not in labelled and not each.is_extra]
