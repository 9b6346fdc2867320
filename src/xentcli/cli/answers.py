"""The wiring of each command: which reader feeds which report. Each imports only what it will use."""

from collections.abc import Callable
from functools import partial

from xentcli.cli.run import Options, one_of, require_input, run
from xentcli.core import rules
from xentcli.core.conventions import BITS
from xentcli.document import Report
from xentcli.errors import UsageError
from xentcli.inputs.choices import Choices
from xentcli.inputs.given import is_path
from xentcli.inputs.reading import Densities, Reading
from xentcli.inputs.vectors import Purpose, Vectors
from xentcli.reports.view import View
from xentcli.tables.stream import STDIN
from xentcli.text.lists import is_vector

Build = Callable[[Options, Choices, View], Report]


def _command(build: Build) -> Callable[[Options], None]:
    return lambda options: run(options, partial(build, options))


def _one_file(options: Options) -> str:
    arguments = options["arguments"]
    require_input(arguments)
    if len(arguments) > 1:
        raise UsageError(
            f"This reads one file, but {len(arguments)} arguments are given.", "Give a file, or pipe the data in."
        )
    return arguments[0] if arguments else STDIN


@_command
def selfinfo(options: Options, choices: Choices, view: View) -> Report:
    from xentcli.inputs.one_side import read_one_side
    from xentcli.reports import selfinfo

    require_input(options["arguments"])
    found = read_one_side(options["arguments"], choices, selfinfo.EVENTS)
    assert not isinstance(found, list)
    return selfinfo.of_vectors(found, view) if isinstance(found, Vectors) else selfinfo.of_rows(found, view)


@_command
def entropy(options: Options, choices: Choices, view: View) -> Report:
    from xentcli.inputs.one_side import read_one_side
    from xentcli.reports import entropy

    if counting := one_of(options | {"text": options["text"] is not None}, "observed", "text", "bytes"):
        return _counted(counting, options, choices, view)
    require_input(options["arguments"])
    found = read_one_side(options["arguments"], choices, Purpose(counts=True))
    if isinstance(found, list):
        from xentcli.reports import continuous

        return continuous.entropy(found, view)
    if isinstance(found, Reading):
        from xentcli.reports import entropy_rows

        return entropy_rows.of_rows(found, view)
    return entropy.of_vectors(found, view)


def _counted(counting: str, options: Options, choices: Choices, view: View) -> Report:
    from xentcli.inputs import observations
    from xentcli.reports import entropy

    unused = ["logits", "logprobs", "normalize", "binary", "columns", "by", "classes"]
    for name in unused if counting == "observed" else [*unused, "col", "weight_col"]:
        one_of({counting: True, name.replace("_", "-"): options[name]}, counting, name.replace("_", "-"))
    if counting == "text":
        if options["arguments"]:
            raise UsageError("--text counts one string, and more arguments follow it.", "Put the whole text in quotes.")
        return entropy.of_observations(observations.count_characters(options["text"]), view)
    if (
        counting == "observed"
        and not all(map(is_path, options["arguments"]))
        and any(map(is_vector, options["arguments"]))
    ):
        raise UsageError(
            "--observed counts the values in a file or a pipe.",
            "Give one a line: printf '%s\\n' 1 2 2 | xent entropy --observed",
        )
    path = _one_file(options)
    return entropy.of_observations(
        observations.count_bytes(path) if counting == "bytes" else observations.count_values(path, choices), view
    )


def _softmax(options: Options, choices: Choices, view: View) -> Report:
    from xentcli.inputs.one_side import read_one_side
    from xentcli.reports import softmax

    require_input(options["arguments"])
    temperature = options["temperature"]
    found = read_one_side(options["arguments"], choices, Purpose(lambda values, _: rules.logits(values, temperature)))
    assert not isinstance(found, list)
    return (
        softmax.of_vectors(found, view, temperature)
        if isinstance(found, Vectors)
        else softmax.of_rows(found, view, temperature)
    )


def softmax(options: Options) -> None:
    run(options | {"logits": True}, partial(_softmax, options))


def _two_sides(options: Options, choices: Choices, *, several: bool) -> Reading | Densities:
    from xentcli.inputs.two_sides import read_two_sides

    arguments, true, label, preds = (options[name] for name in ("arguments", "true", "label", "pred"))
    sides = (true is not None or label is not None) + bool(preds) + len(arguments)
    require_input([sides > 1, *map(is_path, arguments)])
    return read_two_sides(arguments, true, label, preds, choices, several=several)


def _one_model(command: str, options: Options, choices: Choices, view: View) -> Report:
    from xentcli.reports.formulas import CROSS_ENTROPY, KL

    kind, found = KL if command == "kl" else CROSS_ENTROPY, _two_sides(options, choices, several=False)
    if not isinstance(found, Reading):
        from xentcli.reports import continuous

        return continuous.pair(kind.name, found.truth, found.predictions[0], view)
    if found.worked:
        from xentcli.reports import worked_pair

        return (worked_pair.kl_divergence if kind is KL else worked_pair.cross_entropy)(found, view)
    from xentcli.reports import table_score

    return table_score.of_table(kind, found, view)


xent = _command(partial(_one_model, "xent"))
kl = _command(partial(_one_model, "kl"))


@_command
def compare(options: Options, choices: Choices, view: View) -> Report:
    from xentcli.reports import continuous, table_compare, worked_compare

    found = _two_sides(options, choices, several=True)
    if not isinstance(found, Reading):
        return continuous.compare(found.truth, found.predictions, view)
    if found.worked:
        return worked_compare.of_one_truth(found, view)
    if found.one_truth and len(found.models) == 1 and not found.weighted:
        return worked_compare.of_many_rows(found, view)
    return table_compare.of_table(found, view)


def _gain(options: Options, choices: Choices, view: View) -> Report:
    from xentcli.core.splits import Split
    from xentcli.core.tree import grow
    from xentcli.inputs.features import FeatureChoices, read_decision_table
    from xentcli.parallel import ordered_map
    from xentcli.reports import gain, tree

    if options["max_depth"] is not None and not options["tree"]:
        raise UsageError("--max-depth limits the tree.", "Add --tree.")
    growing = options["tree"] and view.format != "quiet"
    wanted = FeatureChoices(options["target"], options["numeric"], options["categorical"], keep_rows=growing)
    table = read_decision_table(_one_file(options), choices, wanted)
    report = gain.of_table(table, list(ordered_map(Split, table.features)), view, brief=growing)
    if growing:
        tree.add_tree(report, table, grow(table.features, options["max_depth"]), view)
    return report


def gain(options: Options) -> None:
    run(options, partial(_gain, options), default_unit=BITS)
