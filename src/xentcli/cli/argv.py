"""What click cannot parse alone: options that take every number after them, and negative numbers."""

import re

import click

from xentcli.text.lists import holds_list, is_vector, open_brackets, runs_on

_VECTOR_OPTIONS = frozenset({"--true", "--pred", "--label", "--classes", "--class-weights"})
_NEGATIVE = re.compile(r"-(?:[\d.]|inf|nan|∞)", re.IGNORECASE)


class Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = {
            name: option
            for option in self.get_params(ctx)
            if isinstance(option, click.Option)
            for name in option.opts + option.secondary_opts
        }
        return super().parse_args(ctx, _rearranged(args, options, ctx))


def _rearranged(args: list[str], options: dict[str, click.Option], ctx: click.Context) -> list[str]:
    """The options, each with its whole value, then `--` and the arguments."""
    named: list[str] = []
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
        if name not in options or options[name].is_flag:
            named.append(word)
            continue
        if name in seen and not options[name].multiple:
            raise click.UsageError(f"{name} takes one value, but is given twice.", ctx)
        seen.add(name)
        if not equals:
            if not rest or (rest[-1] in options and name != "--text"):
                raise click.UsageError(f"{name} needs a value.", ctx)
            value = rest.pop()
        named += [name, _whole_vector(value, rest, name) if name in _VECTOR_OPTIONS else value]
    return [*named, "--", *positional]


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
