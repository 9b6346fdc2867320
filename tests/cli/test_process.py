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
    [
        ("--help", "numpy"),
        ("xent --help", "numpy"),
        ("entropy 0.5 0.5", "pyarrow"),
        ("compare 0,1 0.2,0.8", "pyarrow"),
        ("compare 0,1 0.2,0.8 -q", "numpy.random"),
    ],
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


@pytest.mark.parametrize("kind", ["table", "markdown", "json", "csv", "latex"])
def test_only_the_terminal_report_heeds_the_encoding_of_stdout(kind):
    arguments = [*XENT, "softmax", "米=1", "b=1", "--format", kind]
    done = subprocess.run(arguments, capture_output=True, env=environment(PYTHONIOENCODING="cp1252"))
    assert done.returncode == 0 and b"0.5" in done.stdout
    assert done.stdout.isascii() if kind == "table" else "米" in done.stdout.decode()


def shell(line, **changes):
    settings = environment(PATH=f"{os.path.dirname(sys.executable)}{os.pathsep}{os.environ['PATH']}", **changes)
    return subprocess.run(["bash", "-o", "pipefail", "-c", line], capture_output=True, text=True, env=settings)


@pytest.mark.parametrize("output", ["", "-q", "--format csv"])
def test_a_failed_check_outlives_a_closed_pipe(output):
    done = shell(f"(sleep 0.3; echo y,p; echo 1,0.5) | xent xent --expect 3 {output} | true")
    assert (done.returncode, done.stderr) == (3, "")


def test_a_closed_stdout_is_an_error_and_a_closed_stderr_is_none():
    done = shell("xent entropy 0.5 0.5 >&-")
    assert done.returncode == 1 and "stdout is closed" in done.stderr
    assert shell("xent entropy 1 1 -q 2>&-").returncode == 0


def test_a_temporary_file_that_cannot_be_written():
    rows = "(echo y,p; yes 1,0.5 | head -400000)"
    done = shell(f"trap '' XFSZ; ulimit -f 100; {rows} | xent xent --all >/dev/null")
    assert "temporary file" in done.stderr and "Traceback" not in done.stderr


def test_ctrl_c_during_the_imports():
    interrupt = "sys.addaudithook(lambda event, args: args[:1] == ('click',) and os.kill(os.getpid(), 2))"
    script = f"import os, sys; {interrupt}; from xentcli.__main__ import main; main()"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True)
    assert (done.returncode, done.stderr) == (130, b"")


@pytest.mark.parametrize(("words", "completed"), [("xent ent", "entropy"), ("xent kl --true 1,0 --logi", "--logits")])
def test_completion(words, completed):
    done = shell("xent", _XENT_COMPLETE="bash_complete", COMP_WORDS=words, COMP_CWORD=str(words.count(" ")))
    assert done.stdout.split() == [f"plain,{completed}"]


def test_a_picture_never_replaces_the_file_on_stdin(tmp_path):
    (picture := tmp_path / "in.png").write_text("y,p\n1,0.5\n")
    assert shell(f"xent xent --plot {picture} < {picture}").returncode == 2
    assert picture.read_text() == "y,p\n1,0.5\n"


def test_a_picture_ignores_the_users_matplotlib_settings(tmp_path):
    (tmp_path / "matplotlibrc").write_text("axes.formatter.use_mathtext: True\n")
    notebook = "module://matplotlib_inline.backend_inline"
    done = shell(f"cd {tmp_path}; xent entropy 0.3 --plot out.svg", MPLBACKEND=notebook)
    assert done.returncode == 0 and "mathdefault" not in (tmp_path / "out.svg").read_text("utf-8")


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
        assert process.wait(timeout=60) == 130
        assert process.stderr.read() == b""
