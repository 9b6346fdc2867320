"""The two-sided measures as reports name and write them."""

from dataclasses import dataclass

from xentcli.core import measures
from xentcli.document import Formula
from xentcli.reports.view import View
from xentcli.stats.one_pass import Measure


@dataclass(eq=False)
class TwoSided:
    command: str
    name: str  # in JSON and CSV
    noun: str  # in a sentence
    measure: Measure

    def formula(self, view: View, *, yes_no: bool = False) -> Formula:
        log, latex = view.log, view.latex_log
        if self is KL:
            return Formula(
                "KL divergence",
                f"KL(P‖Q) = Σ p·{log}(p/q)",
                rf"\mathrm{{KL}}(P \,\|\, Q) = \sum p \, {latex} \frac{{p}}{{q}}",
            )
        if yes_no:
            return Formula(
                "Binary cross-entropy",
                f"H(P,Q) = −y·{log} q − (1−y)·{log}(1−q)",
                rf"H(P,Q) = -y \, {latex} q - (1-y) \, {latex} (1-q)",
            )
        return Formula("Cross-entropy", f"H(P,Q) = −Σ p·{log} q", rf"H(P,Q) = -\sum p \, {latex} q")


CROSS_ENTROPY = TwoSided("xent", "cross_entropy", "loss", measures.cross_entropy)
KL = TwoSided("kl", "kl_divergence", "KL", measures.kl_divergence)
