"""LaTeX is mathematics, says nothing of the command line, and compiles with no package."""

import shutil
import subprocess
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parent.parent.parent / "examples"
NAMES = "name,count\n" + "".join(
    f'"{name}",2\n' for name in [r"\input{x}", "a_b^c", "$5 & 10%", "[1] #~", "a|b<c>", "}{"]
)
COMMANDS = [
    "selfinfo 1/2 1e-400",
    "entropy 1/3 2/3 --code --base 3",
    "entropy names.csv",
    "xent --label 0 --logits --pred 30,1,-inf --expect 3",
    "xent 1,0 0,1",
    "kl 'normal(0,1)' 'normal(1,2)' --bits",
    "compare --true 0 --pred 0.82 --pred 0.98 --gradient",
    "joint .9,.1 .3,.7 --input stationary",
    "drift names.csv names.csv --col name",
    f"xent {EXAMPLES}/pets.csv --by label",
    f"calibrate {EXAMPLES}/rain.csv",
    f"gain {EXAMPLES}/commute.csv --tree --all",
]


@pytest.fixture
def fragments(xent):
    xent.write("names.csv", NAMES)
    return "".join(xent.run(f"{command} --format latex").out for command in COMMANDS)


def test_the_working_is_mathematics(xent):
    assert r"-\frac{1}{3} \cdot \ln \frac{1}{3} - \frac{2}{3}" in xent.text("entropy 1/3 2/3 --format latex")


def test_no_hint_about_the_command_line(fragments):
    assert [
        word for word in ("ensuremath", "-{}-all", "-{}-clip", "-{}-format", "xent calibrate") if word in fragments
    ] == []


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="no pdflatex")
def test_it_compiles(xent, fragments):
    xent.write("all.tex", r"\documentclass{article}\begin{document}" + fragments + r"\end{document}")
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "all.tex"], capture_output=True, text=True, errors="replace", input=""
    )
    assert done.returncode == 0, done.stdout[-1000:]
