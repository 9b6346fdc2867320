"""What only a real process shows: imports, terminals, encodings, closed pipes and Ctrl-C."""

import os
import pty
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

from xentcli import __version__
from xentcli.cli import main as cli

XENT = [sys.executable, "-m", "xentcli"]


def environment(**changes):
    return {key: value for key, value in os.environ.items() if key != "NO_COLOR"} | {"TERM": "xterm"} | changes


def on_a_terminal(*arguments, **changes):
    reader, terminal = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    code = subprocess.run([*XENT, *arguments], env=environment(**changes), timeout=60, **streams).returncode
    os.close(terminal)
    shown = b""
    with suppress(OSError), open(reader, "rb", buffering=0) as screen:
        while more := screen.read(4096):
            shown += more
    return code, shown.decode()


@pytest.mark.parametrize(
    ("arguments", "absent"),
    [("--help", "numpy"), ("xent --help", "numpy"), ("entropy 0.5 0.5", "pyarrow"), ("compare 0,1 0.2,0.8", "pyarrow")],
)
def test_start_up_imports_only_what_it_needs(arguments, absent):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *XENT[1:], *arguments.split()], capture_output=True, text=True
    )
    assert done.returncode == 0 and "click" in done.stderr and absent not in done.stderr


def test_version_and_examples_in_every_help(xent):
    assert __version__ in xent.text("--version")
    for name in cli.cli.commands:
        assert f"  xent {name} " in xent.text(f"{name} --help").partition("Examples:")[2]


def test_colour_is_for_terminals_and_no_color_holds():
    assert "\x1b[" in on_a_terminal("entropy", "0.5", "0.5")[1]
    assert "\x1b[" not in on_a_terminal("entropy", "0.5", "0.5", NO_COLOR="1")[1]


@pytest.mark.parametrize("arguments", ["entropy", "xent", "xent --true 0,1", "gain", "entropy --bytes"])
def test_with_nothing_to_read_it_does_not_wait(arguments):
    code, shown = on_a_terminal(*arguments.split())
    assert code == 2 and "Usage:" in shown


@pytest.mark.parametrize("kind", ["table", "markdown", "json", "csv"])
def test_an_ascii_stdout_gets_ascii(kind):
    arguments = [*XENT, "compare", "米=1", "米=0.4,b=0.6", "--format", kind]
    done = subprocess.run(arguments, capture_output=True, env=environment(PYTHONIOENCODING="ascii"))
    assert done.returncode == 0 and done.stdout.isascii() and b"0.916" in done.stdout


def test_a_closed_pipe_is_silent(tmp_path):
    (tmp_path / "rows.csv").write_text("y,p\n" + "1,0.75\n" * 200_000)
    arguments = [*XENT, "xent", tmp_path / "rows.csv", "--format", "csv"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"line,cross_entropy\n"
        process.stdout.close()
        assert process.stderr.read() == b""


def test_ctrl_c_ends_a_stalled_pipe_without_a_traceback():
    def as_in_a_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*XENT, "xent"], preexec_fn=as_in_a_terminal, **pipes) as process:
        process.stdin.write(b"y,p\n" + b"1,0.75\n" * 2_000_000)  # returns only once xent is reading
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=60) == cli.INTERRUPTED
        assert process.stderr.read() == b""
