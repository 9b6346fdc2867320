"""Help in groups, suggestions for what is no command, completion, and errors that wrap."""

import os
import pty
import shutil
import subprocess
import sys

import click
import pytest

from xentcli.cli.help import COMMAND_GROUPS
from xentcli.cli.main import cli

SETTINGS = os.environ | {"PATH": f"{os.path.dirname(sys.executable)}{os.pathsep}{os.environ['PATH']}"}


def test_every_command_is_in_one_group():
    assert sorted(" ".join(COMMAND_GROUPS.values()).split()) == sorted(cli.commands)


@pytest.mark.parametrize("name", cli.commands)
def test_help_lists_every_option_in_short_groups(xent, name):
    text = xent.text(f"{name} --help")
    assert all(each.opts[-1] in text for each in cli.commands[name].params if isinstance(each, click.Option))
    assert max(group.count("\n  -") for group in text.split("\n\n")) <= 11
    assert max(map(len, text.splitlines())) <= 80


@pytest.mark.parametrize(
    ("typed", "suggested"),
    [
        ("0.5 0.5", "xent entropy 0.5 0.5"),
        ("rice=3 noodles=3", "xent entropy rice=3"),
        ("predictions.csv", "xent xent predictions.csv"),
        ("--true 1,0 --pred .9,.1", "xent xent --true 1,0"),
        ("id3 weather.csv", "xent gain --tree weather.csv"),
        ("mi", "xent joint"),
        ("bce --true 1 --pred 0.8", "xent xent --binary --true 1"),
        ("cross-entropy", "xent xent"),
        ("surprisal 0.5", "xent selfinfo 0.5"),
        ("help", "xent --help"),
        ("help kl", "xent kl --help"),
        ("entropy 0.5 0.5 --latex", "--format latex"),
        ("--latex", "--format latex"),
        ("--bits entropy 0.5 0.5", "xent entropy --bits 0.5 0.5"),
        ("entrop", "entropy"),
    ],
)
def test_suggestions(xent, typed, suggested):
    assert suggested in xent.refusal(typed, code=2)


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
@pytest.mark.parametrize(
    ("line", "offered"), [("xent per", "perplexity"), ("xent kl --true-l", "--true-logits"), ("xent xent a", "file")]
)
def test_completion(shell, line, offered):
    position = line.split()[-1] if shell == "fish" else str(line.count(" "))
    asked = {"_XENT_COMPLETE": f"{shell}_complete", "COMP_WORDS": line, "COMP_CWORD": position}
    assert offered in subprocess.run(["xent"], env=SETTINGS | asked, capture_output=True, text=True).stdout


@pytest.mark.skipif(not shutil.which("fish"), reason="no fish")
def test_fish_itself_completes():
    script = "_XENT_COMPLETE=fish_source xent | source; complete -C 'xent cal'"
    assert "calibrate" in subprocess.run(["fish", "-c", script], env=SETTINGS, capture_output=True, text=True).stdout


def test_errors_wrap_at_words_on_a_terminal():
    reading, terminal = pty.openpty()
    subprocess.run(["xent", "entropy", "0,25", "0,75"], env=SETTINGS | {"COLUMNS": "40"}, stderr=terminal)
    lines = os.read(reading, 4000).decode().splitlines()
    os.close(reading), os.close(terminal)
    assert max(map(len, lines)) <= 40 and "with decimal commas, but a comma separates entries." in " ".join(lines)


def test_a_figure_that_only_the_report_has_is_not_suggested_with_q(xent):
    assert xent.refusal("js .5,.5 .2,.8 -q", code=2).strip().endswith("xent kl .5,.5 .2,.8")


@pytest.mark.parametrize("options", ["--true label --pred p", "--label label", "--true label"])
def test_columns_given_as_values_are_pointed_to_their_options(xent, options):
    xent.write("rain.csv", "label,p\n1,0.8\n0,0.4\n")
    assert "--true-col label" in xent.offers(f"xent rain.csv {options}", code=2)[0]


def test_typed_tokens_are_offered_only_logs(xent):
    assert xent.offers("perplexity -1.2 -0.3") == ["--logprobs"]
