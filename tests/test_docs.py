"""The docs' commands are run, and must print what the docs show.

After a change of output, `python tests/test_docs.py` rewrites what they show. Read the diff.
"""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

import click
import pytest
from PIL import Image

from xentcli.cli.main import cli

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "examples/README.md", *sorted((ROOT / "docs").glob("*.md"))]
SESSION = re.compile(r"(?ms)^```console\n(.*?)^```$")
STEP = re.compile(r"(?ms)^\$ ([^\n]+)\n(.*?)(?=^\$ |\Z)")
STEPS = [
    pytest.param(*step, id=f"{page.relative_to(ROOT)}: {step[0]}")
    for page in PAGES
    for session in SESSION.findall(page.read_text("utf-8"))
    for step in STEP.findall(session)
]


def printed_by(command):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    settings = os.environ | {"PATH": path, "COLUMNS": "80", "PYTHONIOENCODING": "utf-8"}
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.run(command, shell=True, cwd=ROOT, env=settings, encoding="utf-8", **pipes).stdout


def to_twelve_digits(text):
    """The last bit of a logarithm differs between processors."""
    return re.sub(r"\d\.\d{13,}", lambda number: f"{float(number[0]):.12g}", text).strip()


@pytest.mark.parametrize(("command", "shown"), STEPS)
def test_shown_output_is_current(command, shown):
    assert to_twelve_digits(printed_by(command)) == to_twelve_digits(shown)


def test_the_screenshot_is_current(tmp_path):
    subprocess.run([sys.executable, ROOT / "docs/screenshot.py", tmp_path / "now.png"], check=True)
    with Image.open(tmp_path / "now.png") as now, Image.open(ROOT / "docs/screenshot.png") as shown:
        assert "2.3026 nats" in now.text["Description"] == shown.text["Description"]


def test_python_examples_run():
    outcome = doctest.testfile(str(ROOT / "docs/python.md"), module_relative=False, encoding="utf-8")
    assert outcome.attempted and not outcome.failed


def test_every_option_is_documented():
    docs = "".join(page.read_text("utf-8") for page in PAGES)
    options = [each for command in cli.commands.values() for each in command.params if isinstance(each, click.Option)]
    assert [name for option in options for name in option.opts if not re.search(rf"{name}(?![\w-])", docs)] == []


def test_links_lead_somewhere():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\(([\w./-]+)[)#]", page.read_text("utf-8"))]
    assert links and [link for page, link in links if not (page.parent / link).exists()] == []


def refreshed(session):
    steps = [f"$ {command}\n{printed_by(command)}" for command, _ in STEP.findall(session[1])]
    return "```console\n" + "\n".join(steps) + "```"


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(SESSION.sub(refreshed, page.read_text("utf-8")), "utf-8")
