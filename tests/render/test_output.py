"""The output formats: the same numbers in each, and users' text stays text in all of them."""

import csv
import io
import json
import re
from decimal import Decimal

import mpmath
import pytest
from rich.cells import cell_len

from xentcli.tables import stream

PETS = "id,label,cat,dog,bird\n1,dog,0.1,0.8,0.1\n2,cat,0.7,0.2,0.1\n3,bird,0.5,0.25,0.25\n"
PETS_LOSSES = [float(-mpmath.log(mpmath.mpf(q))) for q in ("0.8", "0.7", "0.25")]
WEATHER = "sky,wind,play\nsun,calm,yes\nsun,gale,no\nrain,calm,no\nrain,gale,no\nsun,calm,yes\n"
LONG = "y,a,b,fold\n" + "".join(f"{i % 2},0.{i % 7 + 2},0.{i % 5 + 3},f{i % 3}\n" for i in range(60))
COMMANDS = [
    ("selfinfo 1/2 1/4", ""),
    ("selfinfo 0", ""),
    ("selfinfo --logits 2 1", ""),
    ("selfinfo --col a", LONG),
    ("selfinfo --col a,b --by fold", LONG),
    ("entropy 0.3", ""),
    ("entropy 6 3,3 2,2,2", ""),
    ("entropy --binary 0.9 0.2", ""),
    ("entropy --logits 1 -inf 3", ""),
    ("entropy", PETS),
    ("entropy --col a,b --normalize --by fold", LONG),
    ("entropy --col a --binary", LONG),
    ("entropy --text 'a b&c'", ""),
    ("entropy --bytes", PETS),
    ("entropy --observed --col fold", LONG),
    ("entropy 'uniform(0,0.5)'", ""),
    ("xent --true 0.7,0.3 --pred 0.4,0.6", ""),
    ("xent --true 0,1,0 --pred 0,0,1", ""),
    ("xent --true 1 --logits --pred 0.4", ""),
    ("xent --label 0 --logprobs --pred -0.1,-2.35", ""),
    ("xent", PETS),
    ("xent --true-col y --pred-col a --by fold --sum", LONG),
    ("xent --true-col y --pred-col a --weight-col b --smooth 0.1", LONG),
    ("kl 0,1 1,0", ""),
    ("kl --true-col b --pred-col a", LONG),
    ("kl 'normal(0,1)' 'normal(1,2)'", ""),
    ("compare --true 0,1,0 --pred 0.1,0.8,0.1 --pred 0.5,0,0.5 --gradient", ""),
    ("compare --true-col y --pred-col a --pred-col b --by fold --gradient", LONG),
    ("compare", PETS),
    ("compare --true 1 --pred-col a", LONG + LONG.partition("\n")[2] * 4),
    ("compare --true 'uniform(0,2)' --pred 'uniform(0,1)' --pred 'uniform(0,4)'", ""),
    ("softmax 2 1 0.1 --temperature 2", ""),
    ("softmax --col a,b", LONG),
    ("gain", WEATHER),
    ("gain --tree", WEATHER),
]
every_command = pytest.mark.parametrize(("command", "stdin"), COMMANDS, ids=[command for command, _ in COMMANDS])
AWKWARD = ["[bold]x", ":smile:", "\x1b[31mred", "a|b", "\\input{x}", "=SUM(A1)", "50%_$&#", "<b>", "米饭"]


def awkward_counts():
    text = io.StringIO()
    csv.writer(text).writerows([["name", "count"], *([name, count] for count, name in enumerate(AWKWARD, 1))])
    return text.getvalue()


@every_command
def test_json_has_the_numbers_of_quiet(xent, command, stdin):
    document = xent.json(command, stdin)
    values = [each["value"] for each in document["results"]] if "results" in document else [document["value"]]
    assert [float(value) for value in values] == xent.values(command, stdin)
    assert {"measure", "unit", "notes"} <= document.keys()


@every_command
@pytest.mark.parametrize("extra", ["", "--all"])
def test_table_fits_80_columns_with_no_nan_or_minus_zero(xent, command, stdin, extra):
    text = xent.text(f"{command} {extra}", stdin)
    assert max(map(cell_len, text.splitlines())) <= 80
    assert not re.search(r"\bnan\b|-0(\.0+)?(?![.\d])|\x1b", text)


@every_command
def test_csv_markdown_and_latex_are_well_formed(xent, command, stdin):
    rows = list(csv.reader(io.StringIO(xent.text(f"{command} --format csv", stdin))))
    assert len(rows) > 1 and len(set(map(len, rows))) == 1
    for table in re.findall(r"(?m)(?:^\|.*\n)+", xent.text(f"{command} --format markdown --all", stdin)):
        assert len({len(re.findall(r"(?<!\\)\|", line)) for line in table.splitlines()}) == 1
    latex = xent.text(f"{command} --format latex", stdin)
    assert latex.isascii()
    assert sorted(re.findall(r"\\begin\{(\w+)", latex)) == sorted(re.findall(r"\\end\{(\w+)", latex))


@pytest.mark.parametrize("width", [20, 40])
def test_no_digit_is_cut_at_any_width(xent, monkeypatch, width):
    numbers = set(re.findall(r"\d+\.\d+", xent.text("xent --digits 12", PETS)))
    monkeypatch.setenv("COLUMNS", str(width))
    assert set(re.findall(r"\d+\.\d+", xent.text("xent --digits 12", PETS))) == numbers


def test_a_long_column_still_adds_up(xent):
    text = xent.text("entropy " + " ".join(map(str, range(1, 101))))
    terms = [Decimal(line.split()[-1]) for line in text.split("─\n")[2].splitlines()[:-1]]
    exact = -sum(mpmath.mpf(n) / 5050 * mpmath.log(mpmath.mpf(n) / 5050) for n in range(1, 101))
    assert len(terms) == 16 and "85 others" in text
    assert float(sum(terms)) == pytest.approx(float(exact), abs=1e-3)
    assert "others" not in xent.text("entropy --all " + " ".join(map(str, range(1, 101))))


def test_extreme_probabilities_are_not_shown_as_zero_or_one(xent):
    text = xent.text("xent --label 0 --logits --pred 45,0")
    assert "(1 − 2.863e-20)" in text and "2.8625e-20 nats" in text and "100%" not in text
    assert "−ln 1e-400" in xent.text("selfinfo 1e-400")


def test_answer_is_in_nats_and_bits_whatever_the_base(xent):
    assert "0.3010 hartleys = 0.6931 nats = 1 bit" in xent.text("entropy 0.5 0.5 --base 10")


def test_csv_has_a_line_for_each_row(xent):
    outcome = xent.run("xent --format csv", PETS)
    header, *rows = csv.reader(io.StringIO(outcome.out))
    assert header == ["line", "name", "cross_entropy"]
    assert [row[:2] for row in rows] == [["2", "1"], ["3", "2"], ["4", "3"]]
    assert [float(row[2]) for row in rows] == pytest.approx(PETS_LOSSES, rel=1e-14)
    assert "Unit: nats" in outcome.err and "column label" in outcome.err


@pytest.mark.parametrize("block_bytes", [1 << 20, 1000])
def test_long_csv_keeps_order_digits_and_safe_names(xent, monkeypatch, block_bytes):
    monkeypatch.setattr(stream, "BLOCK_BYTES", block_bytes)
    names = [f'=cmd,"{i}"' if i % 1000 == 0 else f"row{i}" for i in range(3000)]
    text = io.StringIO()
    csv.writer(text).writerows([["id", "y", "p"], *([name, 1, (i + 1) / 4096] for i, name in enumerate(names))])
    _, *rows = csv.reader(io.StringIO(xent.text("xent --format csv", text.getvalue())))
    assert [row[1] for row in rows] == ["'" + name if name[0] == "=" else name for name in names]
    expected = [float(mpmath.log(mpmath.mpf(4096) / (i + 1))) for i in range(3000)]
    assert [float(row[2]) for row in rows] == pytest.approx(expected, rel=1e-14)


def test_wide_softmax_csv_has_a_column_for_each_class(xent):
    _, *rows = csv.reader(io.StringIO(xent.text("softmax --format csv", (",".join(["0.5"] * 32) + "\n") * 100)))
    assert rows == [[str(line), *["0.03125"] * 32] for line in range(1, 101)]


def test_names_stay_text_in_the_terminal(xent):
    text = xent.text("entropy", awkward_counts())
    assert "\x1b" not in text and "\\x1b[31mred" in text
    assert all(name in text for name in AWKWARD if name.isprintable())
    assert len({cell_len(line) for line in text.splitlines() if line.startswith(("  ─", "  sum"))}) == 1


def test_names_stay_text_in_markdown_latex_csv_and_json(xent):
    markdown = xent.text("entropy --format markdown", awkward_counts())
    assert all(text in markdown for text in ("a\\|b", "\\[bold\\]x", "&lt;b&gt;", "\\:smile"))
    latex = xent.text("entropy --format latex", awkward_counts())
    assert "\\input" not in latex and "50\\%\\_\\$\\&\\#" in latex and "xelatex" in latex
    assert "\n'=SUM(A1)," in xent.text("softmax --format csv", awkward_counts())
    assert [each["name"] for each in xent.json("softmax", awkward_counts())["results"]] == AWKWARD
    assert "\x1b" not in markdown + latex + xent.text("softmax --format csv", awkward_counts())


def test_names_stay_text_in_errors(xent):
    assert "\x1b" not in xent.refusal("xent", "y,p\n1,0.9\n0,\x1b[2J\n")


def test_a_deep_tree_is_written_without_recursion(xent):
    table = "x,t\n" + "".join(f"{i}.5,{i % 2}\n" for i in range(1200))
    assert "(depth 1199)" in xent.text("gain --tree", table)
    text = xent.text("gain --tree --json", table)
    assert text.count('"children"') == 1199 and text.count("{") == text.count("}")


def test_tree_is_nested_in_json(xent):
    tree = json.loads(xent.text("gain --tree --json", WEATHER))["tree"]
    sun, rain = tree["children"]
    assert (tree["feature"], sun["branch"], sun["feature"], rain["counts"]) == ("sky", "sun", "wind", {"no": 2})
    assert [(leaf["branch"], leaf["class"]) for leaf in sun["children"]] == [("calm", "yes"), ("gale", "no")]


@pytest.mark.parametrize(
    "options",
    ["--bits --nats", "-q --json", "--base 1", "--digits 2 --digits 3", "--logits --logprobs", "--expect abc"],
)
def test_bad_usage_exits_2(xent, options):
    assert options.split()[0] in xent.refusal(f"entropy 0.5 0.5 {options}", code=2)


@every_command
def test_markdown_formulas_have_no_backslash_that_github_would_drop(xent, command, stdin):
    (formula,) = re.findall(r"(?m)^\$\$.*", xent.text(f"{command} --format markdown", stdin))
    assert not re.search(r"\\[^a-zA-Z]", formula)


@pytest.mark.parametrize("width", [40, 80])
def test_a_threshold_is_whole_and_the_tree_fits(xent, monkeypatch, width):
    monkeypatch.setenv("COLUMNS", str(width))
    table = f"{'long_' * 12}name,k,y\n1234.125,u,a\n1234.25,v,a\n1234.5,u,b\n1234.75,v,b\n"
    lines = xent.text("gain --tree", table).splitlines()
    assert any(line.startswith("▸") and "≤ 1234.375" in line for line in lines)
    assert max(map(cell_len, lines)) <= width


@pytest.mark.parametrize("width", [24, 40])
def test_facts_and_answers_fit_a_narrow_terminal(xent, monkeypatch, width):
    monkeypatch.setenv("COLUMNS", str(width))
    assert max(map(cell_len, xent.text("xent", PETS).splitlines())) <= width


def test_many_models_are_described_together(xent):
    names = [f"m{number}" for number in range(30)]
    rows = [f"{y}," + ",".join(str(q + number / 1000) for number in range(30)) for y, q in ((1, 0.8), (0, 0.3))]
    text = xent.text("compare --true-col y --pred-col m*", "\n".join([",".join(["y", *names]), *rows]))
    assert "30 models" in text and text.count("the probability of") == 1
