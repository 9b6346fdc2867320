"""A reasonably good classifier's predictions, as the numbers that get written down, and their loss."""

from dataclasses import dataclass

import numpy as np

PREVIEW_ROWS = 10_000

# The negative label comes first.
LABEL_PAIRS = [("ham", "spam"), ("benign", "malignant"), ("cat", "dog"), ("stayed", "left"), ("neg", "pos")]
VOCABULARIES = [
    ["setosa", "versicolor", "virginica"],
    ["negative", "neutral", "positive"],
    ["entailment", "neutral", "contradiction"],
    ["H", "D", "A"],
    ["World", "Sports", "Business", "Sci/Tech"],
    ["very low", "low", "medium", "high", "very high"],
    ["anger", "disgust", "fear", "joy", "sadness", "surprise", "other"],
    ["airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck"],
    [f"{kind}_{part}" for kind in ("oak", "ash", "elm", "fir", "yew", "pine") for part in ("leaf", "bark", "seed")],
    [f"{letter}{digit}" for letter in "BCDEFG" for digit in range(1, 6)],
]


@dataclass
class Model:
    label_kind: str
    labels: list  # each class's label, as the truth column holds it
    words: list  # each class in words, which may head its column even where the labels are numbers
    truth: np.ndarray  # each row's class
    picks: np.ndarray
    written: np.ndarray  # a column for each class, or only one
    lone_class: int | None  # the class that a single column is for
    logits: bool
    single_precision: bool

    @property
    def rows(self):
        return len(self.truth)

    @property
    def classes(self):
        return len(self.labels)

    def labels_of(self, classes):
        return np.array(self.labels)[classes]

    def probabilities(self):
        """Every class's probability, from the written numbers alone."""
        numbers = self.written
        if self.lone_class is not None:
            other = np.zeros_like(numbers) if self.logits else 1 - numbers
            numbers = np.hstack([other, numbers] if self.lone_class == 1 else [numbers, other])
        if self.logits:
            numbers = np.exp(numbers - numbers.max(axis=1, keepdims=True))
        return numbers / numbers.sum(axis=1, keepdims=True)

    def given_to_truth(self):
        return self.probabilities()[np.arange(self.rows), self.truth]

    def confidence(self):
        return self.probabilities().max(axis=1)

    def losses(self):
        return -np.log(self.given_to_truth())

    def never_wrong(self):
        return bool(np.all(self.given_to_truth() == self.confidence()))


def draw_model(habits, file_format):
    shape = habits.trait("shape", {"one probability": 40, "two columns": 15, "many classes": 45})
    long = habits.sometimes(1 / 12)
    rows = habits.random.randint(PREVIEW_ROWS + 50, 13_000) if long else round(8 * 37.5 ** habits.random.random())
    classes = draw_class_count(habits, rows) if shape == "many classes" else 2
    habits.traits.append(f"{rows} rows of {classes} classes")
    label_kind, labels, words = draw_labels(habits, classes)
    shares = draw_shares(habits, classes, rows)
    logits = habits.sometimes(0.08, "logits")
    precision = habits.trait("precision", {"float64": 30, "float32": 20, 6: 10, 4: 20, 3: 12, 2: 8})
    lone_class = None
    if shape == "one probability":
        lone_class = 0 if habits.sometimes(0.12, "for the negative label") else 1

    while True:
        truth, scores = draw_scores(habits, shares, rows)
        written = written_numbers(scores, truth, lone_class, logits, precision, file_format)
        picks = scores.argmax(axis=1)
        model = Model(label_kind, labels, words, truth, picks, written, lone_class, logits, precision == "float32")
        # A few rows can make a good model look bad, and then nobody could tell its reading from a wrong one.
        if len(set(truth)) > 1 and len(set(picks)) > 1 and model.losses().mean() < 0.85 * np.log(classes):
            return model


def draw_class_count(habits, rows):
    fewest, most = habits.weighted({(3, 3): 35, (4, 6): 30, (7, 12): 22, (13, 30): 13})
    # A table both long and wide would take most of a quick run's time.
    return min(habits.random.randint(fewest, most), 12 if rows > PREVIEW_ROWS else 30)


def draw_labels(habits, classes):
    if classes == 2:
        words = list(habits.one_of(LABEL_PAIRS))
        kinds = {"from 0": 55, "text": 20, "boolean": 10, "no/yes": 5, "floats": 4, "from 1": 3, "signs": 3}
    else:
        fitting = [vocabulary for vocabulary in VOCABULARIES if len(vocabulary) >= classes]
        words = habits.one_of(fitting[:5])[:classes]
        kinds = {"text": 50, "from 0": 35, "from 1": 12, "floats": 3}
    kind = habits.trait("labels", kinds)
    labels = {
        "text": words,
        "from 0": list(range(classes)),
        "from 1": list(range(1, classes + 1)),
        "floats": [float(label) for label in range(classes)],
        "boolean": [False, True],
        "no/yes": habits.one_of([["no", "yes"], ["No", "Yes"]]),
        "signs": [-1, 1],
    }
    return kind, labels[kind], words


def draw_shares(habits, classes, rows):
    if not habits.sometimes(0.4, "unbalanced"):
        return np.full(classes, 1 / classes)
    if classes == 2:
        rare = max(habits.random.uniform(0.02, 0.25), 2 / rows)
        return np.array([1 - rare, rare])
    shares = habits.numbers.permutation(1 / np.arange(1, classes + 1) ** 1.5)
    return shares / shares.sum()


def draw_scores(habits, shares, rows):
    """Bayes' rule on a noisy signal, made a little too sure or too timid."""
    classes = len(shares)
    truth = habits.numbers.choice(classes, rows, p=shares)
    separation = habits.random.uniform(0.9, 1.8) + 0.3 * np.log(classes)
    signal = habits.numbers.normal(size=(rows, classes)) + separation * np.eye(classes)[truth]
    scores = (separation * signal + np.log(shares)) * habits.random.uniform(0.7, 1.2)
    return truth, scores - scores.mean(axis=1, keepdims=True)


def written_numbers(scores, truth, lone_class, logits, precision, file_format):
    if logits:
        numbers = scores if lone_class is None else scores[:, [lone_class]] - scores[:, [1 - lone_class]]
        return at_precision(numbers, precision, file_format)
    exact = np.exp(scores) / np.exp(scores).sum(axis=1, keepdims=True)
    # Rounding must keep the sums within the documented allowance, and the loss finite: inf would match any misreading.
    allowance = min(0.05, 0.005 * exact.shape[1]) - 1e-6
    for attempt in (precision, 4, 6, "float64"):
        rounded = at_precision(exact, attempt, file_format)
        if np.abs(rounded.sum(axis=1) - 1).max() < allowance and rounded[np.arange(len(truth)), truth].min() > 1e-7:
            break
    return rounded if lone_class is None else rounded[:, [lone_class]]


def at_precision(numbers, precision, file_format):
    if precision == "float64":
        return numbers
    if precision == "float32":
        single = numbers.astype(np.float32)
        # pandas writes a float32's shortest digits, which read back as a slightly different float64.
        return (single.astype(str) if file_format == "csv" else single).astype(float)
    return numbers.round(precision)
