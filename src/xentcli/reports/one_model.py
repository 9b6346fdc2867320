"""Which report one prediction gets. Each is imported only if it is needed."""

from xentcli.core.continuous import Densities
from xentcli.document import Report
from xentcli.read.dataset import Dataset
from xentcli.reports.formulas import KL, TwoSided
from xentcli.reports.view import View


def one_model(kind: TwoSided, found: Dataset | Densities, view: View) -> Report:
    if isinstance(found, Densities):
        from xentcli.reports import continuous

        return continuous.pair(kind.name, found.truth, found.predictions[0], view)
    if found.worked:
        from xentcli.reports import worked_pair

        return (worked_pair.kl_divergence if kind is KL else worked_pair.cross_entropy)(found, view)
    from xentcli.reports import table_score, two_models
    from xentcli.reports.scoring import Scoring

    table = Scoring(kind, found, view)
    return two_models.finished(table) if table.is_between_models else table_score.finished(table)
