"""What click cannot parse alone: options that take every number after them, and negative numbers."""

import re
from typing import Any

import click

from xentcli.cli.help import option_groups, option_meant, write_groups
from xentcli.cli.output import ReaderGone, say
from xentcli.cli.refusals import error_lines
from xentcli.errors import Setting, XentError
from xentcli.text.lists import density_parts, holds_list, is_vector, open_brackets, runs_on

_VECTOR_OPTIONS = frozenset({"--true", "--pred", "--label", "--classes", "--class-weights", "--input"})
_NEGATIVE = re.compile(r"-(?:[\d.]|inf|nan|∞)", re.IGNORECASE)


class Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = {
            name: option
            for option in self.get_params(ctx)
            if isinstance(option, click.Option)
            for name in option.opts + option.secondary_opts
        }
        if ctx.resilient_parsing:  # shell completion, on a line that is not finished
            return super().parse_args(ctx, args)
        pairs, positional = _rearranged(args, options, ctx)
        ctx.meta["given"] = _as_typed(pairs, positional, options)
        return super().parse_args(ctx, [*(word for pair in pairs for word in pair), "--", *positional])

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        write_groups(formatter, option_groups(self, ctx))

    def invoke(self, ctx: click.Context) -> None:
        try:
            super().invoke(ctx)
        except ReaderGone:
            pass
        except MemoryError:
            say(["Error: this job needs more memory than there is."])
            ctx.exit(1)
        except XentError as error:
            say(error_lines(error, ctx))
            ctx.exit(error.exit_code)


def _as_typed(pairs: list[list[str]], positional: list[str], options: dict[str, click.Option]) -> dict[str, Setting]:
    """The command line as settings, from which a refusal can spell another."""
    given: dict[str, Any] = {"arguments": tuple(positional)} if positional else {}
    for word, *values in pairs:
        if (option := options.get(word)) and option.name:
            given[option.name] = (*given.get(option.name, ()), *values) if values else word in option.opts
    return given


def _rearranged(
    args: list[str], options: dict[str, click.Option], ctx: click.Context
) -> tuple[list[list[str]], list[str]]:
    """The options, each with its whole value, and the arguments."""
    named: list[list[str]] = []
    takes_models = ctx.command.name == "compare" or any(
        word.partition("=")[0] in ("--true", "--label") for word in args
    )
    positional: list[str] = []
    seen: set[str] = set()
    rest = args[::-1]
    while rest:
        word = rest.pop()
        if word == "--":
            positional += rest[::-1]
            break
        if not word.startswith("-") or word == "-" or _NEGATIVE.match(word):
            positional.append(word)
            continue
        name, equals, value = word.partition("=")
        if name not in options and (meant := option_meant(name)):
            raise click.UsageError(f"No such option {name}. Did you mean {meant}?", ctx)
        if name not in options or options[name].is_flag:
            named.append([word])
            continue
        if name in seen and not options[name].multiple:
            raise click.UsageError(f"{name} takes one value, but is given twice.", ctx)
        seen.add(name)
        if not equals:
            if not rest or (rest[-1] in options and name != "--text"):
                raise click.UsageError(f"{name} needs a value.", ctx)
            value = rest.pop()
        named.append([name, _whole_vector(value, rest, name) if name in _VECTOR_OPTIONS else value])
        while name == "--pred" and takes_models and _is_file(value) and rest and _is_file(rest[-1]):
            named.append([name, rest.pop()])
    return named, positional


def _is_file(word: str) -> bool:
    return word == "-" or not (word.startswith("-") or is_vector(word) or density_parts(word))


def _whole_vector(value: str, rest: list[str], option: str) -> str:
    """The option's value with the words that continue it, which are taken off the end of `rest`."""
    pieces, depth = [value], open_brackets(value)
    numeric = is_vector(value)
    while rest and not rest[-1].startswith("--") and rest[-1] not in ("-", "-q", "-h"):
        unfinished = depth > 0 or runs_on(pieces[-1], rest[-1])
        number = is_vector(rest[-1]) or (option != "--classes" and _NEGATIVE.match(rest[-1]))
        # Labels and names are never continued by a whole list: that is the prediction.
        number = number and (option in ("--true", "--pred") or not holds_list(rest[-1]))
        if not unfinished and not (numeric and number):
            break
        pieces.append(rest.pop())
        depth += open_brackets(pieces[-1])
    return " ".join(pieces)
