"""The `xent` command."""

import io
import re

import click

from xentcli import __version__
from xentcli.cli.calibrate import calibrate
from xentcli.cli.compare import compare
from xentcli.cli.drift import drift
from xentcli.cli.entropy import entropy
from xentcli.cli.gain import gain
from xentcli.cli.joint import joint
from xentcli.cli.kl import kl
from xentcli.cli.output import say
from xentcli.cli.selfinfo import selfinfo
from xentcli.cli.softmax import softmax
from xentcli.cli.xent import xent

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
    commands=[selfinfo, entropy, xent, kl, compare, calibrate, softmax, joint, gain, drift],
    epilog=EXAMPLES,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="xent")
def cli() -> None:
    """An entropy and loss calculator that shows its working."""


def run(arguments: list[str] | None = None) -> int:
    """Run one command, and return its exit code."""
    try:
        return cli.main(arguments, "xent", standalone_mode=False) or 0
    except click.ClickException as error:
        error.show(message := io.StringIO())
        say(message.getvalue().rstrip().split("\n"))
        return error.exit_code
    except SystemExit as stop:  # shell completion, or help for a reader that has gone
        return int(stop.code or 0)
