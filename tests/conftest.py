import json
import os
import re
import shlex
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass

import pytest

from xentcli.cli import main as cli


@dataclass
class Outcome:
    code: int
    out: str
    err: str


def offers(refusal):
    """The options to add, or the commands to run, that a refusal lists."""
    lines = re.findall(r"(?m)^  ((?:--|xent ).*)", refusal if refusal.startswith("Error") else "")
    return [shlex.join(shlex.split(line, comments=True)) for line in lines]


def reject_constant(name):
    raise AssertionError(f"{name} is not JSON")


class Xent:
    """Runs the command in this process, in an empty folder, with a real pipe on stdin."""

    def __init__(self, folder, capsys, monkeypatch):
        self.folder, self.capsys, self.monkeypatch = folder, capsys, monkeypatch

    def write(self, name, content):
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def run(self, command, stdin=""):
        outcome = self.run_alone(command, stdin)
        if outcome.code in (1, 2):
            self.follow_each_offer(command, stdin, outcome.err)
        return outcome

    def follow_each_offer(self, command, stdin, refusal):
        """Whatever any refusal in any test suggests is run, and must answer."""
        for offer in offers(refusal):
            followed = offer.removeprefix("xent ") if offer.startswith("xent ") else f"{command} {offer}"
            outcome = self.run_alone(followed, stdin)
            assert outcome.code in (0, 3), f"{refusal}was followed by: xent {followed}\n{outcome.err}"

    def run_alone(self, command, stdin):
        reading, writing = os.pipe()

        def feed():
            with suppress(BrokenPipeError), open(writing, "wb") as pipe:
                pipe.write(stdin.encode() if isinstance(stdin, str) else stdin)

        threading.Thread(target=feed, daemon=True).start()
        with open(reading) as pipe, self.monkeypatch.context() as patch:
            patch.setattr(sys, "stdin", pipe)
            code = cli.run(shlex.split(command))
        return Outcome(code, *self.capsys.readouterr())

    def text(self, command, stdin="", code=0):
        outcome = self.run(command, stdin)
        assert outcome.code == code, outcome.err
        return outcome.out

    def values(self, command, stdin=""):
        return [float(word) for word in self.text(f"{command} -q", stdin).split()]

    def value(self, command, stdin=""):
        (value,) = self.values(command, stdin)
        return value

    def json(self, command, stdin="", code=0):
        return json.loads(self.text(f"{command} --json", stdin, code), parse_constant=reject_constant)

    def offers(self, command, stdin="", code=1):
        return offers(self.refusal(command, stdin, code))

    def refusal(self, command, stdin="", code=1):
        outcome = self.run(command, stdin)
        assert (outcome.code, outcome.out) == (code, ""), outcome
        return outcome.err


@pytest.fixture
def xent(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    return Xent(tmp_path, capsys, monkeypatch)
