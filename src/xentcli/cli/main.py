"""The `xent` command."""

import gc
import io
import os
import re
import sys

import click

from xentcli import __version__
from xentcli.cli.compare import compare
from xentcli.cli.entropy import entropy
from xentcli.cli.gain import gain
from xentcli.cli.kl import kl
from xentcli.cli.selfinfo import selfinfo
from xentcli.cli.softmax import softmax
from xentcli.cli.xent import xent
from xentcli.errors import XentError
from xentcli.render.text import Alphabet

INTERRUPTED = 130
_MEANT_FOR_XENT = re.compile(r"cross|loss|[\d.]", re.IGNORECASE)
EXAMPLES = """\b
Examples:
  xent entropy 0.5 0.5
  xent compare --true 0,1,0 --pred 0.8,0.1,0.1
  xent xent predictions.csv

Run xent COMMAND --help for a command's options and examples.
"""


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        """In the order in which they are taught."""
        return list(self.commands)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in self.commands and _MEANT_FOR_XENT.search(args[0]):
            ctx.fail(f"No such command {args[0]!r}. For cross-entropy (log loss), the command is: xent xent")
        return super().resolve_command(ctx, args)


@click.group(
    cls=_Commands,
    commands=[selfinfo, entropy, xent, kl, compare, softmax, gain],
    epilog=EXAMPLES,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="xent")
def cli() -> None:
    """An entropy and loss calculator that shows its working."""


def run(arguments: list[str]) -> int:
    """Run one command, and return its exit code."""
    alphabet = Alphabet(sys.stderr.encoding)
    try:
        with cli.make_context("xent", arguments) as context:
            cli.invoke(context)
    except click.exceptions.Exit as stop:
        return stop.exit_code
    except click.ClickException as error:
        error.show(message := io.StringIO())
        click.echo("\n".join(map(alphabet.safe, message.getvalue().rstrip().split("\n"))), err=True)
        return error.exit_code
    except XentError as error:
        click.echo(
            "\n".join(alphabet.safe(line) for line in (f"Error: {error.problem}", error.advice) if line), err=True
        )
        return error.exit_code
    except MemoryError:
        click.echo("Error: this job needs more memory than there is.", err=True)
        return 1
    return 0


def main() -> None:
    # Nothing here multiplies matrices, and starting BLAS's threads would only slow numpy's import.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # pyarrow's allocator otherwise reserves a gigabyte of address space, which counts against ulimit -v.
    os.environ.setdefault("MIMALLOC_ARENA_RESERVE", "65536")
    gc.set_threshold(100_000)  # imports and rows make many objects, and hardly any cycles
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=False, write_through=False)
    try:
        code = run(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        code = INTERRUPTED
    except BrokenPipeError:
        code = 0
    # Everything is written. Leaving at once skips the wait for worker threads, and the teardown of large arrays.
    sys.stderr.flush()
    os._exit(code)
