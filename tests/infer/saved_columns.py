"""The columns that people save: the truth, the predictions, and whatever else was lying about.

Each function gives a block: a dictionary of neighbouring columns by name.
"""

import numpy as np

TRUTH_NAMES = ["y_true", "target", "y", "actual", "truth", "true_label", "outcome", "Target"]
TRUTH_OR_PICK_NAMES = ["label", "label", "label", "class"]
UNUSUAL_TRUTH_NAMES = ["gold", "gt", "groundtruth", "ground_truth", "y_test", "real", "actual_class", "labels"]
PROJECT_TRUTH_NAMES = ["diagnosis", "species", "category", "annotation", "expected", "grade", "answer", "status"]
PROJECT_FLAG_NAMES = ["churned", "Survived", "is_fraud", "clicked", "default", "home_win", "readmitted"]
PICK_NAMES = ["pred", "y_pred", "prediction", "predicted", "predicted_label", "pred_class", "y_hat"]
ODD_PICK_NAMES = ["winner", "top1", "guess", "decision", "model_says", "argmax", "output"]
PROBABILITY_NAMES = ["p", "prob", "proba", "probability", "y_prob", "y_proba", "y_score", "score", "pred", "y_pred"]
PROJECT_PROBABILITY_NAMES = ["risk", "xgb", "oof", "p_churn", "ctr", "propensity", "model_v2"]
PROBABILITY_PATTERNS = ["p_{}", "prob_{}", "proba_{}", "pred_{}", ".pred_{}", "score_{}", "{}_prob", "P({})"]
NUMBERED_PROBABILITY_PATTERNS = ["p{}", "class{}_prob", "class_{}", "prob{}"]
LOGIT_PATTERNS = ["logit_{}", "{}_logit", "score_{}"]
WEIGHT_NAMES = ["weight", "weights", "sample_weight"]


def label_names(model):
    """Each label as it appears within a column's name."""
    return [str(int(label) if isinstance(label, float) else label) for label in model.labels]


def truth_column(habits, model):
    project_names = PROJECT_TRUTH_NAMES
    if model.classes == 2 and model.label_kind != "text":
        project_names = PROJECT_FLAG_NAMES
    names = {"usual": TRUTH_NAMES, "label": TRUTH_OR_PICK_NAMES, "unusual": UNUSUAL_TRUTH_NAMES, "own": project_names}
    # Only its name tells the truth of a model that is never wrong from that model's picks.
    frequencies = {"usual": 1} if model.never_wrong() else {"usual": 42, "label": 28, "unusual": 15, "own": 15}
    return {habits.name(names[habits.trait("truth name", frequencies)]): model.labels_of(model.truth)}


def dummy_columns(habits, model, patterns):
    pattern, kind = habits.one_of(patterns), habits.weighted({int: 6, bool: 2, float: 2})
    return {pattern.format(name): (model.truth == at).astype(kind) for at, name in enumerate(label_names(model))}


def prediction_columns(habits, model, file_format):
    """The block, and whether only its order says which class each column is for."""
    numbers = model.written
    if model.single_precision and file_format == "parquet" and np.array_equal(numbers.astype(np.float32), numbers):
        numbers = numbers.astype(np.float32)
    if model.lone_class is not None:
        return {lone_column_name(habits, model): numbers[:, 0]}, False

    layout = habits.trait("predictions", layout_frequencies(model, file_format))
    vector_names = ["logits", "scores"] if model.logits else ["probs", "probabilities", "proba", "scores", "softmax"]
    if layout in ("named", "mapping"):
        order = list(range(model.classes))
        if habits.sometimes(0.3, "classes shuffled"):
            order = habits.shuffled(order)
        names = [label_names(model)[at] for at in order]
        if layout == "mapping":
            return {habits.name(vector_names): [dict(zip(names, row)) for row in numbers[:, order].tolist()]}, False
        pattern = "{}" if habits.sometimes(0.35) else class_pattern(habits, model, names)
        return {pattern.format(name): numbers[:, at] for name, at in zip(names, order)}, False
    if layout == "yes before no":
        return dict(zip(habits.one_of([("fraud", "not_fraud"), ("sick", "not_sick")]), numbers.T[::-1])), True

    # With nothing to name them, classes come in the order of their labels, as scikit-learn gives them.
    order = np.argsort(model.labels)
    if layout == "list":
        rows = numbers[:, order]
        return {habits.name(vector_names): list(rows) if file_format == "parquet" else rows.tolist()}, True
    if layout == "words":
        names = [model.words[at] for at in order]
    else:
        first = 1 if layout == "numbered from 1" else 0
        names = [str(first + place) for place in range(model.classes)]
    pattern = "{}" if habits.sometimes(0.5) else class_pattern(habits, model, names)
    return {pattern.format(name): numbers[:, at] for name, at in zip(names, order)}, True


def layout_frequencies(model, file_format):
    """Layouts that rest on position are open only where the labels that occur show how positions are counted."""
    frequencies = {"named": 70, "mapping": 0 if file_format == "csv" else 12}
    seen = set(model.truth)
    if model.label_kind in ("from 0", "floats") and {0, model.classes - 1} <= seen:
        frequencies |= {"list": 30, "words": 22, "numbered from 1": 2, "yes before no": 5 * (model.classes == 2)}
    elif len(seen) == model.classes:
        frequencies |= {"list": 4, "numbered from 0": 4, "words": 6 * (model.label_kind == "from 1")}
    return frequencies


def class_pattern(habits, model, names):
    if model.logits:
        return habits.one_of(LOGIT_PATTERNS)
    numbered = all(name.isdigit() for name in names)
    return habits.one_of(PROBABILITY_PATTERNS + NUMBERED_PROBABILITY_PATTERNS * numbered)


def lone_column_name(habits, model):
    label = label_names(model)[model.lone_class]
    has_evident_positive = model.label_kind not in ("text", "from 1")
    # Nothing but its name could show that a probability is for the negative label.
    if model.lone_class == 0 or habits.sometimes(0.2 if has_evident_positive else 0.7):
        habits.traits.append("named for its label")
        bare = model.label_kind == "text" and habits.sometimes(0.2)
        return label if bare else class_pattern(habits, model, [label]).format(label)
    if model.logits:
        return habits.name(["logit", "logits", "margin", "score", "raw_score"])
    return habits.name(PROJECT_PROBABILITY_NAMES if habits.sometimes(0.15) else PROBABILITY_NAMES)


def weight_column(habits, model):
    kind = habits.trait("weights", {"constant": 35, "by class": 20, "counts": 15, "fractions": 15, "skewed": 15})
    weights = {
        "constant": np.full(model.rows, habits.one_of([1, 1.0, 1.0, 0.5])),
        "by class": (model.rows / model.classes / np.bincount(model.truth)[model.truth]).round(4),
        "counts": habits.numbers.integers(1, 6, model.rows),
        "fractions": habits.numbers.uniform(0.05, 1, model.rows).round(3),
        "skewed": habits.numbers.lognormal(size=model.rows),
    }
    return {habits.name(WEIGHT_NAMES): weights[kind]}


def columns_about_examples(habits, model):
    """Blocks that were in the data before any model saw it."""
    rows, numbers, blocks = model.rows, habits.numbers, []

    def add(names, values):
        blocks.append({habits.name(names): values})

    if habits.sometimes(0.12, "features in [0,1]"):
        for _ in range(habits.random.randint(1, 3)):
            add(["x1", "x2", "ratio", "age_scaled", "utilization", "humidity"], numbers.random(rows).round(3))
    if habits.sometimes(0.15, "measurements"):
        add(["age", "n_tokens", "tenure"], numbers.integers(18, 90, rows))
        add(["amount", "latency_ms", "price"], numbers.lognormal(3, 1, rows).round(2))
    if habits.sometimes(0.12, "flag"):
        flags = (numbers.random(rows) < 0.3).astype(habits.one_of([int, int, bool]))
        add(["is_member", "augmented", "has_image", "smoker", "weekend", "flag"], flags)
    if habits.sometimes(0.06, "all zeros"):
        add(["is_dup", "n_errors", "truncated", "retries"], np.zeros(rows, habits.one_of([int, float])))
    if habits.sometimes(0.12, "fold"):
        add(["fold", "kfold", "cv_fold"], numbers.integers(0, habits.one_of([2, 3, 5]), rows))
    if habits.sometimes(0.12, "group"):
        add(["region", "site", "source"], numbers.choice(["north", "south", "east"][: habits.one_of([2, 3])], rows))
    if habits.sometimes(0.08, "free text"):
        phrases = numbers.choice(["Fine, thanks", 'He said "no"', "not bad at all", "café at 9"], rows)
        add(["text", "comment", "sentence"], [f"{phrase} ({row})" for row, phrase in enumerate(phrases)])
    return blocks


def columns_about_predictions(habits, model):
    """Blocks that the training or evaluation script added."""
    rows, blocks = model.rows, []

    def add(names, values):
        blocks.append({habits.name(names): values})

    if habits.sometimes(0.35, "picks"):
        free_truth_names = [name for name in TRUTH_OR_PICK_NAMES if name not in habits.taken_names]
        names = habits.weighted({tuple(PICK_NAMES): 60, tuple(ODD_PICK_NAMES): 20, tuple(free_truth_names): 20})
        add(names, model.labels_of(model.picks))
    if habits.sometimes(0.12, "confidence"):
        add(["confidence", "conf", "max_prob", "certainty"], model.confidence().round(habits.one_of([3, 6])))
    if habits.sometimes(0.1, "metric"):
        right = (model.picks == model.truth).astype(habits.one_of([int, float, bool]))
        add(["correct", "acc", "is_correct", "exact_match", "hit"], right)
    if habits.sometimes(0.08, "row loss"):
        add(["loss", "nll", "log_loss", "ce"], model.losses().round(5))
    if model.classes > 2 and habits.sometimes(0.04, "probability of the truth"):
        add(["p_true", "true_prob", "p_correct"], model.given_to_truth().round(6))
    if habits.sometimes(0.06, "learning rate"):
        add(["lr", "learning_rate"], np.full(rows, habits.one_of([0.01, 0.001, 3e-4, 2e-5])))
    if habits.sometimes(0.05, "p_value"):
        add(["p_value", "pval"], habits.numbers.uniform(0, habits.one_of([0.01, 0.05, 1]), rows).round(5))
    if habits.sometimes(0.1, "run setting"):
        name, value = habits.one_of([("epoch", 1), ("seed", 42), ("threshold", 0.5), ("model", "resnet50")])
        add([name], [value] * rows)
    return blocks


def arranged(habits, blocks, fixed_order=()):
    """One table's columns from its blocks. Those in `fixed_order` keep their order among themselves."""
    arrangement = habits.weighted({"as made": 55, "blocks shuffled": 33, "columns shuffled": 12})
    if arrangement == "blocks shuffled":
        blocks = habits.shuffled(blocks)
    columns = {name: values for block in blocks for name, values in block.items()}
    if arrangement != "columns shuffled":
        return columns
    in_order = iter(fixed_order)
    names = [next(in_order) if name in fixed_order else name for name in habits.shuffled(columns)]
    return {name: columns[name] for name in names}
