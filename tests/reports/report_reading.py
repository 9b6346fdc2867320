"""Reads reports and pictures as a user would, so that the tests beside it outlive a change of wording or layout."""

import html
import io
import math
import re
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pandas as pd
import pytest
from scipy import stats

BIT = math.log(2)
# `unit` is the size of the report's unit in nats. Expected values are in nats until they are divided by it.
in_each_unit = pytest.mark.parametrize(("option", "unit"), [("--nats", 1), ("--bits", BIT)], ids=["nats", "bits"])

NUMBER = re.compile(r"(?<![\w.])[-−]?(?:inf\b|\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]?\d+)?(?:/[\d.]*\d)?%?)")


def as_csv(**columns):
    return pd.DataFrame(columns).to_csv(index=False)


def typed(values, names=None):
    return ",".join(map(str, values) if names is None else (f"{name}={each}" for name, each in zip(names, values)))


def highest(values, count=None):
    return np.argsort(-np.asarray(values), kind="stable")[:count]


def close(expected):
    """For figures given at full precision."""
    return pytest.approx(np.asarray(expected, float), rel=1e-9, abs=1e-12, nan_ok=True)


# Expected values that several commands share


def paired_interval(differences, weights=None, pairs=1):
    weights = np.ones(len(differences)) if weights is None else weights
    shares, mean = weights / weights.sum(), np.average(differences, weights=weights)
    size = 1 / (shares**2).sum()
    variance = (shares**2 * (differences - mean) ** 2).sum() * size / (size - 1)
    return np.array(stats.t.interval(1 - 0.05 / pairs, size - 1, mean, math.sqrt(variance)))


def mean_interval(losses, weights=None):
    """The 95% interval of one mean loss, as docs/conventions.md gives it. No other test knows its method."""
    shares = np.ones(len(losses)) / len(losses) if weights is None else weights / weights.sum()
    mean = shares @ losses
    pulls = shares * (losses - mean)
    squares, t = (pulls**2).sum(), stats.t.ppf(0.975, 1 / (shares**2).sum() - 1)
    error, skew = math.sqrt(squares) / (1 - min(shares @ pulls**2 / squares, 0.5)), (pulls**3).sum() / squares**1.5
    low, high = (3 / skew * (np.cbrt(1 + skew * (each - skew / 6)) - 1) for each in (t, -t))
    return np.array([max(mean - error * max(t, low), 0), mean - error * min(-t, high)])


def by_group(groups, values, weights=None, *, summed=False):
    """Names, rows and means or sums, in order of first appearance."""
    weights = np.ones(len(values)) if weights is None else weights
    frame = pd.DataFrame({"rows": 1, "weight": weights, "total": values * weights}).groupby(groups, sort=False).sum()
    return frame.index.to_numpy(), frame.rows.to_numpy(), (frame.total / (1 if summed else frame.weight)).to_numpy()


# Printed figures


@dataclass(repr=False, eq=False)
class Wanted:
    """Equal to any text that passes `test`, so that pytest shows both sides of a failure."""

    test: object
    description: str

    def __eq__(self, text):
        return self.test(text)

    def __repr__(self):
        return self.description


def rounds_to(word, value):
    """Whether `value` is the printed number to its last digit. A short number, such as 0.5, has dropped zeros."""
    word = word.replace(",", "").replace("−", "-")
    if word.endswith("%"):
        return abs(float(word[:-1]) - 100 * value) <= 0.0501
    if "/" in word:
        top, bottom = map(float, word.split("/"))
        return bottom > 0 and math.isclose(top / bottom, value)
    digits, _, exponent = word.partition("e")
    last_place = int(exponent or 0) - max(len(digits.partition(".")[2]), 4)
    return float(word) == value or abs(float(word) - value) <= 0.501 * 10.0**last_place


def shows(*values):
    """Text with these numbers in this order, whatever stands between them. A lone NaN wants no number at all."""

    def test(text):
        if len(values) == 1 and math.isnan(values[0]):
            return not NUMBER.search(text)
        words = iter(NUMBER.findall(text))
        return all(any(rounds_to(word, value) for word in words) for value in values)

    return Wanted(test, f"<shows {', '.join(f'{value:.6g}' for value in values)}>")


def cells(*columns):
    """A column of a table. With several arguments, each cell shows one number from each."""
    return [shows(*values) for values in zip(*columns, strict=True)]


def names(*words):
    """Text with these words in this order."""
    pattern = ".*".join(rf"(?<!\w){re.escape(str(word))}(?!\w)" for word in words)
    return Wanted(lambda text: bool(re.search(pattern, text)), f"<names {', '.join(map(str, words))}>")


def evaluate(step, **symbols):
    """The value of printed arithmetic, such as `ln 5 − (7/10) ln 2`. None if it has words or unknown symbols."""
    for old, new in {"−": "-", "·": "*", "²": "**2", "½": "(1/2)", "πe": "*π*e", "log₂": "lb", ",": ""}.items():
        step = step.replace(old, new)
    step = re.sub(r"(ln|lb) ([\w.]+(?:(?<=\de)-\d+)?)", r"\1(\2)", step)
    step = re.sub(r"(?<=[\d)]) ?(?=ln|lb|π)", "*", step)
    known = {"__builtins__": {}, "ln": math.log, "lb": math.log2, "π": math.pi, "e": math.e, "inf": math.inf}
    known |= symbols
    if not step or "…" in step or not set(re.findall(r"(?<![\w.])[^\W\d]\w*", step)) <= set(known):
        return None
    return float(eval(step, known))


def comes_to(nats, unit=1, **symbols):
    """An equation whose every step that can be worked out has this value, in the unit that the step names."""

    def holds(step):
        step = re.sub(r"(?:^|(?<=[+−] ))[A-Za-z' ]*(?:entropy|KL) (?=-?\d)| \(rest\)", "", step)  # a term's name
        if labelled := re.fullmatch(r"(.+) (nat|bit)s?", step):
            step, size = labelled[1], {"nat": 1, "bit": BIT}[labelled[2]]
        else:  # drop what a divisor counts: 12.5 / 40 rows
            step, size = re.sub(r"(/ [\d.,]+) \(?[a-z ]+\)?$", r"\1", step), unit
        if NUMBER.fullmatch(step):
            return rounds_to(step, nats / size)
        value = evaluate(step, **symbols)  # its operands are rounded, so it is a little less exact
        return None if value is None else math.isclose(value, nats / size, rel_tol=1e-3, abs_tol=2e-4)

    return Wanted(lambda text: {holds(step) for step in text.split(" = ")} - {None} == {True}, f"<{nats:.6g} nats>")


# Reports


def position(labels, wanted):
    """The label that is `wanted`, or else the first that has it."""
    labels, wanted = [label.lower() for label in labels], wanted.lower()
    found = [i for i, label in enumerate(labels) if label == wanted]
    return next(iter(found + [i for i, label in enumerate(labels) if wanted in label]), None)


def plain(markdown):
    return html.unescape(re.sub(r"\\(.)|\*\*", lambda found: found[1] or "", markdown)).strip()


class Labelled:
    def __init__(self, labels, values):
        self.labels, self.values = list(labels), list(values)

    def __getitem__(self, label):
        index = position(self.labels, label)
        assert index is not None, f"no {label!r} among {self.labels}"
        return self.values[index]


class Table(Labelled):
    """`table[heading]` is a column. The line for the rows left out is `rest`, and the line of sums is `total`."""

    def __init__(self, title, lines):
        headings, _, *rows = ([plain(cell) for cell in re.split(r"(?<!\\)\|", line)[1:-1]] for line in lines)
        self.title, self.rest, self.total, body = title, None, None, []
        for row in rows:
            if re.match(r"[\d,]+ other", row[0]):
                self.rest, self.left_out = Labelled(headings, row), int(row[0].split()[0].replace(",", ""))
            elif re.search(r"\b(sum|total)$", row[0]):
                self.total = Labelled(headings, row)
            else:
                body.append(row)
        super().__init__(headings, map(list, zip(*body)))
        self.names = self.values[0]

    def after(self, heading):
        """The column to the right of this one, for a heading that is used more than once."""
        return self.values[position(self.labels, heading) + 1]


class Report:
    def __init__(self, markdown):
        self.all_tables, self.answers, self.sentences, self.outline, facts = [], [], [], [], []
        blocks = [list(lines) for filled, lines in groupby(markdown.splitlines(), bool) if filled]
        for before, block, after in zip([[""], *blocks], blocks, [*blocks[1:], [""]]):
            if block[0].startswith("|"):
                self.all_tables.append(Table(plain(before[0]) if is_title(before, block) else "", block))
            elif block[0].startswith("- ") and "ID3 tree" in before[0]:
                self.outline = list(map(plain, block))
                self.depths = [line.index("-") // 2 for line in block]
            elif block[0].startswith("- **"):
                facts += [tuple(map(plain, line[2:].split(":**", 1))) for line in block]
            elif not block[0].startswith(("#", "$$")) and not is_title(block, after):
                self.answers += [plain(line) for line in block if line.startswith("**")]
                self.sentences += [each for line in block for each in re.split(r"(?<=\.) ", plain(line))]
        self.facts = Labelled([label for label, _ in facts], [text for _, text in facts])

    @property
    def answer(self):
        return self.answers[0]

    def tables(self, *headings, title=""):
        titled = [table for table in self.all_tables if title.lower() in table.title.lower()]
        return [table for table in titled if all(position(table.labels, each) is not None for each in headings)]

    def table(self, *headings, title=""):
        found = self.tables(*headings, title=title)
        assert found, f"no table {title!r} {headings} among {[(each.title, each.labels) for each in self.all_tables]}"
        return found[0]

    def all_saying(self, keyword):
        return [sentence for sentence in self.sentences if keyword.lower() in sentence.lower()]

    def saying(self, keyword):
        """The first sentence, equation or note with this keyword."""
        found = self.all_saying(keyword)
        assert found, f"no {keyword!r} in {self.sentences}"
        return found[0]


def is_title(block, after):
    return block[0].startswith("**") and " = " not in block[0] and after[0].startswith("|")


def read(xent, command, stdin="", code=0):
    return Report(xent.text(f"{command} --format markdown", stdin, code))


def bar_lengths(xent, command, stdin=""):
    """The bars beside a report's rows, in characters. Markdown has none, so these come from the terminal's report."""
    found = re.findall("[█-▏]+", xent.text(command, stdin))
    return np.array([sum(1 - (ord(block) - ord("█")) / 8 for block in bar) for bar in found])


def read_csv(xent, command, stdin=""):
    return pd.read_csv(io.StringIO(xent.text(f"{command} --format csv", stdin)))


def field(objects, key):
    """One key of each object in a JSON list, with null as NaN."""
    return [
        math.nan if each[key] is None else float(each[key]) if each[key] == "inf" else each[key] for each in objects
    ]


# Pictures


def panels(xent, command, stdin=""):
    """What would be drawn. Drawing it is slow, and is tested elsewhere."""
    drawn = []
    xent.monkeypatch.setattr("xentcli.render.plot.save", lambda picture, path: drawn.extend(picture) or [])
    xent.text(f"{command} --plot picture.svg", stdin)
    return drawn


def bars(panel):
    return np.array([values for _, values in panel.bars])


def points(panel):
    return np.array([(x, y) for x, y, _ in panel.points]).T


def line(panel, style):
    (found,) = [each for each in panel.lines if each.style == style]
    return found


def assert_spread(panel, values, weights=None):
    """A histogram of every value, in percent, with a line at their mean."""
    steps, guide, mean = line(panel, "steps"), line(panel, "guide"), np.average(values, weights=weights)
    counts, _ = np.histogram(values, steps.x, weights=weights)
    assert steps.y == close(100 * counts / (len(values) if weights is None else weights.sum())), steps.y
    assert steps.y.sum() == close(100) and steps.y[-1] > 0 and len(steps.y) >= 10, steps.y
    assert guide.x == close([mean, mean]) and guide.name == shows(mean), (guide.name, mean)
    assert guide.y.max() >= steps.y.max(), guide.y
