"""The conventions that were applied, stated beside the answer."""

from xentcli.core.batch import Adjustments
from xentcli.core.conventions import Conventions
from xentcli.errors import Hint
from xentcli.read.dataset import Dataset
from xentcli.text.names import counted

YES_NO = "One number speaks for yes; no has the rest of the probability."
CLIP = Hint("To cap an infinite loss as other tools do, add --clip 1e-15.")
DOUBLE_SOFTMAX = (
    "The logits already add up to 1, so they may be probabilities, and softmax has then been applied twice."
)


def adjustment_notes(adjustments: Adjustments, *, single_rows: bool) -> list[str]:
    notes = []
    for name, rescaling in adjustments.rescaled.items():
        if rescaling.rows and single_rows:
            notes.append(f"The sum of {name} is {rescaling.furthest:.10g}, so each entry was divided by that.")
        elif rescaling.rows:
            rows = counted(rescaling.rows, "row")
            notes.append(
                f"In {name}, {rows} did not add up to 1 (at worst {rescaling.furthest:.10g}); "
                "each was divided by its sum."
            )
    for count, noun, why in (
        (adjustments.missing, "row", "with a missing value"),
        (adjustments.ignored_label, "row", "with the ignored label"),
        (adjustments.ignored_usage, "row", "whose Usage is Ignored"),
        (adjustments.masked, "position", "under the mask"),
        (adjustments.masked_entries, "single answer", "masked or ignored"),
        (adjustments.sequence_ends, "last position", "with no next label"),
        (adjustments.padding, "token", "of padding"),
        (adjustments.first_tokens, "first token", "with no log-probability"),
        (adjustments.missing_tokens, "token", "whose log-probability is not known"),
    ):
        if count:
            notes.append(f"Left out: {counted(count, noun)} {why}.")
    return notes


def reading_notes(dataset: Dataset) -> list[str]:
    """What was done to the input, once all of it has been read."""
    handled = adjustment_notes(dataset.adjustments, single_rows=dataset.worked)
    return (
        dataset.notes
        + handled
        + _convention_notes(dataset.conventions, len(dataset.classes), is_scored=bool(dataset.plan.truths))
    )


def _convention_notes(conventions: Conventions, classes: int, *, is_scored: bool) -> list[str]:
    notes = ["Odds became probabilities as 1/x, rescaled to add up to 1."] * (conventions.scale == "odds")
    if conventions.clip is not None:
        limit = f"{float(conventions.clip):.16g}"
        notes.append(f"Predictions were clipped to between {limit} and 1 − {limit}.")
    if conventions.temperature != 1 and is_scored:
        sides = "Both sides are" if conventions.true_logits else "Predictions are"
        notes.append(f"{sides} at temperature {float(conventions.temperature):.12g}: softmax(ln q / T).")
    if conventions.smooth:
        amount = f"{float(conventions.smooth):.12g}"
        notes.append(f"The truth was smoothed: p = (1 − {amount})·y + {amount}/{classes}.")
    return notes
