"""An error as the command line shows it, with each fix spelled as options to add or as a command to run."""

import shlex
from collections.abc import Iterator, Mapping
from typing import Any

import click

from xentcli.errors import Fix, Setting, XentError

_WIDEST_LINE = 80


def error_lines(error: XentError, context: click.Context | None) -> Iterator[str]:
    yield f"Error: {error.problem}"
    offers = [
        (words, fix.meaning) for fix in error.fixes if context and not fix.is_hint and (words := _spelled(fix, context))
    ]
    if offers:
        are_commands = [words.startswith("xent ") for words, _ in offers]
        verb = "Run" if all(are_commands) else "Add or run" if any(are_commands) else "Add"
        yield (
            f"{verb} this if it is what you mean:"
            if len(offers) == 1
            else f"{verb} whichever you mean, likeliest first:"
        )
    widest = max((len(words) for words, meaning in offers if len(words + meaning) + 6 <= _WIDEST_LINE), default=0)
    for words, meaning in offers:
        if max(len(words), widest) + len(meaning) + 6 <= _WIDEST_LINE:
            yield f"  {words:{widest}}  # {meaning}"
        else:
            yield from (f"  {words}", f"      # {meaning}")
    if error.advice:
        yield error.advice
    for fix in error.fixes:
        if fix.is_hint and context and (words := _spelled(fix, context)):
            yield f"To {fix.meaning}, give {words}."


def for_other_data(context: click.Context, command: str) -> str:
    """Another command, with the options that say how this one's input is read."""
    from xentcli.read.options import Options

    given = {name: value for name, value in context.meta["given"].items() if hasattr(Options, name)}
    files = {"true": "NEW_TRUTH", "label": "NEW_LABELS", "pred": "NEW_PREDICTIONS"}
    arguments = ("NEW_TRUTH", "NEW_PREDICTIONS") if len(given.get("arguments", ())) == 2 else ("NEW_DATA",)
    settings = {"arguments": () if "pred" in given and "arguments" not in given else arguments}
    settings |= {name: files.get(name, value) for name, value in given.items() if name != "arguments"}
    return shlex.join(["xent", command, *_words(settings, {each.name: each for each in context.command.params})])


def _spelled(fix: Fix, context: click.Context) -> str | None:
    """None if the command lacks one of the fix's options."""
    group = context.find_root().command
    command = group.commands.get(fix.command) if fix.command and isinstance(group, click.Group) else context.command
    parameters = {each.name: each for each in command.params} if command else {}
    if command is None or not fix.options.keys() <= parameters.keys():
        return None
    given: dict[str, Any] = context.meta.get("given", {})
    changes = {name: value for name, value in fix.options.items() if value is not None or name in given}
    if fix.is_hint or (not fix.command and changes and changes.keys().isdisjoint([*given, "arguments"])):
        return shlex.join(_words(changes, parameters))
    kept = {name: value for name, value in given.items() if name in parameters}
    settings = {"arguments": (), **kept, **changes}
    return shlex.join(["xent", command.name or "", *_words(settings, parameters)])


def _words(settings: Mapping[str, Setting], parameters: Mapping[Any, click.Parameter]) -> Iterator[str]:
    for name, value in settings.items():
        parameter = parameters[name]
        if isinstance(parameter, click.Argument):
            yield from value if isinstance(value, tuple) else ()
        elif isinstance(value, bool) or value is ...:
            yield from parameter.opts[:1] if value else parameter.secondary_opts
        elif value is not None:
            for each in value if isinstance(value, tuple) else (value,):
                yield from (parameter.opts[0], each)
