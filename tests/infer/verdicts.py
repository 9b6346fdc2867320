"""Runs a case as a user would: with no options, and then with whatever a refusal offers."""

import math
import shlex
from dataclasses import dataclass

RIGHT, REACHED, UNREACHABLE, WRONG = "right", "refused-and-reached", "unreachable", "wrong"

# An offer should be complete, but two matters may be settled one after the other.
REFUSALS_FOLLOWED = 2


@dataclass
class Verdict:
    kind: str
    story: str = ""


def judge(case, run):
    """`run` takes a list of arguments, and gives the exit code, the output and the error output."""
    arguments = [*case.arguments, "-q"]
    code, out, err = run(arguments)
    if code == 0:
        return Verdict(RIGHT) if is_right(out, case.loss) else Verdict(WRONG, f"printed {out.strip()}")
    if reaches(case.loss, arguments, err, run, REFUSALS_FOLLOWED):
        return Verdict(REACHED, err.strip())
    return Verdict(UNREACHABLE, f"exit {code}: {err.strip()}")


def is_right(out, loss):
    try:
        return math.isclose(float(out), loss, rel_tol=1e-9)
    except ValueError:
        return False


def reaches(loss, arguments, refusal, run, refusals_left):
    for offered in offered_commands(arguments, refusal):
        code, out, err = run(offered)
        if code == 0 and is_right(out, loss):
            return True
        if code != 0 and refusals_left > 1 and reaches(loss, offered, err, run, refusals_left - 1):
            return True
    return False


def offered_commands(arguments, refusal):
    for line in refusal.splitlines():
        if not line.startswith(("  --", "  xent ")):
            continue
        try:
            words = shlex.split(line, comments=True)
        except ValueError:
            continue  # A shell could not run it either.
        command = words[1:] if words[0] == "xent" else [*arguments, *words]
        yield command if "-q" in command else [*command, "-q"]


def describe(case, verdict):
    lines = [f"{shlex.join(['xent', *case.arguments])}  # should give {case.loss!r}", "; ".join(case.traits)]
    lines += [",".join(header) for header in case.headers] + verdict.story.splitlines()[:12]
    shortened = [line if len(line) <= 400 else f"{line[:400]}…" for line in lines if line]
    return "\n    ".join([f"seed {case.seed}: {verdict.kind}", *shortened])
