"""Finding one's way: options and commands in groups, and what to suggest for a word that is neither."""

import re
from collections.abc import Mapping, Sequence

import click

# The options that most people need come first. Any that is not listed is a command's own, and leads.
_OPTION_GROUPS = {
    "Most used": "true label pred logits true_col pred_col col bits quiet",
    "What the numbers are": "logprobs odds normalize binary true_logits classes positive columns",
    "Rows, weights and groups": "id_col weight_col class_weights by cluster ignore_label mask shift pad skip_missing",
    "Conventions": "nats base clip smooth temperature sum",
    "Checks": "expect fail_above fail_if_worse",
    "Output": "format json digits all plot",
    "Files": "sheet delimiter header encoding",
    "Help": "help",
}
COMMAND_GROUPS = {
    "Distributions": "selfinfo entropy softmax joint",
    "Predictions and models": "xent kl compare calibrate perplexity",
    "Tables of data": "gain drift",
}
_MEANT = {
    r"help|\?": "--help",
    r"version": "--version",
    r"id3|c4\.?5|.*tree": "gain --tree",
    r"ig|info\w*[-_]?gain": "gain",
    r"mi|mutual.*|cond.*|channel|markov": "joint",
    r"surpris.*|self.*|info\w*": "selfinfo",
    r"ppl|bpb|lm": "perplexity",
    r"psi|shift": "drift",
    r"ece|temp.*|reliab.*|brier": "calibrate",
    r"jsd?|jensen.*|kld|kl[-_]?div.*|div.*|rel.*": "kl",
    r"huffman|code": "entropy --code",
    r"h|shannon": "entropy",
    r"bce|binary.*": "xent --binary",
    r"ce|cce|nll|score|.*cross.*|.*loss": "xent",
}
_ONLY_IN_THE_REPORT = r"jsd?|jensen.*|cond.*|markov|psi|ece|brier|bpb|huffman|code"  # -q prints another figure
_OPTIONS_MEANT = {
    "--latex": "--format latex",
    "--tex": "--format latex",
    "--csv": "--format csv",
    "--markdown": "--format markdown",
    "--md": "--format markdown",
    "--normalise": "--normalize",
    "--from-logits": "--logits",
    "--eps": "--clip",
    "--precision": "--digits",
}


def write_groups(formatter: click.HelpFormatter, groups: Mapping[str, Sequence[tuple[str, str]]]) -> None:
    for title, rows in groups.items():
        if rows:
            with formatter.section(title):
                formatter.write_dl(rows, col_max=24)


def option_groups(command: click.Command, context: click.Context) -> dict[str, list[tuple[str, str]]]:
    options = [each for each in command.get_params(context) if isinstance(each, click.Option)]
    names = ["help" if "--help" in each.opts else each.name for each in options]
    records = {name: record for name, each in zip(names, options) if (record := each.get_help_record(context))}
    groups = {
        title: [records.pop(name) for name in names.split() if name in records]
        for title, names in _OPTION_GROUPS.items()
    }
    groups["Most used"][:0] = records.values()
    return groups


def option_meant(word: str) -> str | None:
    return _OPTIONS_MEANT.get(word.partition("=")[0])


def command_meant(words: Sequence[str]) -> list[str] | None:
    """The words after `xent`, for a line that begins with no command."""
    first, *rest = words
    if re.search(r"\.[A-Za-z]\w*$", first) or any(word.startswith(("--true", "--pred", "--label")) for word in words):
        return ["xent", *words] if re.search(r"^-|[\d.]", first) else _by_name(first, rest)
    return ["entropy", *words] if re.match(r"[\d.\[]|\w+[=(]", first) else _by_name(first, rest)


def _by_name(name: str, rest: list[str]) -> list[str] | None:
    meant = next((words for pattern, words in _MEANT.items() if re.fullmatch(pattern, name.lower())), None)
    if meant == "--help":
        return [*rest[:1], meant]
    if re.fullmatch(_ONLY_IN_THE_REPORT, name.lower()):
        rest = [word for word in rest if word not in ("-q", "--quiet")]
    return [*meant.split(), *rest] if meant else None
