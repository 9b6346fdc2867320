"""Predictions saved in many ways give the right loss, or a refusal that leads to it."""

import shlex
from collections import defaultdict
from dataclasses import astuple

from saved_predictions import case
from verdicts import RIGHT, UNREACHABLE, WRONG, describe, judge

SEEDS = [*range(150), 71857, 73943, 100409, 102159, 103021, 103372, 114616]  # and some that are easily misread


def test_saved_predictions_are_read_rightly_or_refused_helpfully(xent, monkeypatch):
    def run(arguments):
        return astuple(xent.run(shlex.join(arguments)))

    found = defaultdict(list)
    for seed in SEEDS:
        saved, folder = case(seed), xent.folder / str(seed)
        saved.save(folder)
        monkeypatch.chdir(folder)
        verdict = judge(saved, run)
        found[verdict.kind].append(describe(saved, verdict))

    assert not found[WRONG], "\n\n".join(found[WRONG])
    assert len(found[RIGHT]) >= 2 / 3 * len(SEEDS), {kind: len(cases) for kind, cases in found.items()}
    assert not found[UNREACHABLE], "\n\n".join(found[UNREACHABLE])
