"""--plot: a picture for each command, with its units, and never at the cost of an existing file."""

from xml.etree import ElementTree

import pytest

from xentcli.cli import run

ROWS = "y,a,b\n" + "".join(f"{i % 2},0.{i % 7 + 2},0.{i % 5 + 3}\n" for i in range(40))


def words_in(path):
    return " ".join(ElementTree.parse(path).getroot().itertext())


@pytest.mark.parametrize(
    ("command", "stdin", "shown"),
    [
        ("selfinfo 1/2 0 --bits", "", "information (bits)"),
        ("selfinfo --col a -q", ROWS, "information of a row (nats)"),
        ("entropy 0.3", "", "entropy (nats)"),
        ("entropy --text 'the quick brown fox jumps over the lazy dog'", "", "the largest 20 of 27"),
        ("entropy --col a --binary", ROWS, "Spread of the entropy"),
        ("xent --true 0,1 --pred 1,0", "", "loss (nats)"),
        ("xent --pred-col a --format csv", ROWS, "Reliability"),
        ("kl 0.7,0.3 0.4,0.6", "", "truth P"),
        ("kl 'exponential(1)' 'exponential(2)'", "", "probability density"),
        ("compare --pred-col a --pred-col b --json", ROWS, "paired 95% intervals"),
        ("softmax 2 1", "", "probability"),
        ("gain --target y", ROWS, "gain (bits)"),
    ],
)
def test_each_command_draws(xent, command, stdin, shown):
    xent.text(f"{command} --plot out.svg", stdin)
    assert shown in words_in("out.svg")


def test_png_is_png(xent):
    xent.text("entropy 1 2 3 --plot out.PNG")
    assert (xent.folder / "out.PNG").read_bytes().startswith(b"\x89PNG")


def test_names_stay_text(xent):
    xent.text("compare --true 1,0 --plot out.svg", "name,a,b\n_$\\frac{$,0.6,0.4\n<米饭>,0.7,0.3\n")
    assert "_$\\frac{$" in words_in("out.svg") and "<米饭>" in words_in("out.svg")


def test_a_failed_run_leaves_the_old_picture(xent):
    xent.write("out.png", "old")
    xent.refusal("entropy 0.5 1/0 --plot out.png")
    assert "overwrite the input" in xent.refusal("entropy --bytes out.png --plot out.png", code=2)
    assert [path.read_text() for path in xent.folder.iterdir()] == ["old"]


def test_without_matplotlib_the_error_is_one_line(xent, monkeypatch):
    monkeypatch.setattr(run, "find_spec", lambda name: None)
    (line,) = xent.refusal("entropy 0.5 0.5 --plot out.png", code=2).splitlines()
    assert "pip install" in line
