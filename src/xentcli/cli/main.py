"""The `xent` command."""

import io
import shlex

import click

from xentcli import __version__
from xentcli.cli.calibrate import calibrate
from xentcli.cli.compare import compare
from xentcli.cli.drift import drift
from xentcli.cli.entropy import entropy
from xentcli.cli.gain import gain
from xentcli.cli.help import COMMAND_GROUPS, command_meant, option_meant, write_groups
from xentcli.cli.joint import joint
from xentcli.cli.kl import kl
from xentcli.cli.output import say
from xentcli.cli.perplexity import perplexity
from xentcli.cli.selfinfo import selfinfo
from xentcli.cli.softmax import softmax
from xentcli.cli.xent import xent

EXAMPLES = """\b
Examples:
  xent entropy 0.5 0.5
  xent compare --true 0,1,0 --pred 0.8,0.1,0.1
  xent xent predictions.csv

Run xent COMMAND --help for a command's options and examples.
"""


class _Commands(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        def rows(names: str) -> list[tuple[str, str]]:
            return [(name, self.commands[name].short_help or "") for name in names.split()]

        write_groups(formatter, {title: rows(names) for title, names in COMMAND_GROUPS.items()})

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if args and args[0].startswith("--") and args[0] not in ("--help", "--version") and not ctx.resilient_parsing:
            meant = command_meant(args) or ["COMMAND", *(option_meant(args[0]) or args[0]).split(), *args[1:]]
            if commands := [word for word in args if word in self.commands]:
                meant = [commands[0], *(word for word in meant[1:] if word != commands[0])]
            ctx.fail(f"The command comes first. Try: xent {shlex.join(meant)}")
        return super().parse_args(ctx, args)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in self.commands and not ctx.resilient_parsing and (meant := command_meant(args)):
            ctx.fail(f"No such command {args[0]!r}. Try: xent {shlex.join(meant)}")
        return super().resolve_command(ctx, args)


@click.group(
    cls=_Commands,
    commands=[selfinfo, entropy, xent, kl, compare, calibrate, perplexity, softmax, joint, gain, drift],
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
