"""The input of `entropy`, `selfinfo` and `softmax`: vectors, typed or from a table."""

from collections.abc import Sequence
from dataclasses import replace

from xentcli.core.continuous import Density
from xentcli.errors import UsageError, XentError
from xentcli.inputs.choices import Choices
from xentcli.inputs.given import density, is_path, typed_arguments, typed_rows
from xentcli.inputs.header_doubt import settle_headers
from xentcli.inputs.reading import Reading
from xentcli.inputs.vector_table import VectorTable
from xentcli.inputs.vectors import Purpose, Vectors, in_memory
from xentcli.tables.detect import open_table
from xentcli.tables.stream import STDIN
from xentcli.text.names import quoted


def read_one_side(arguments: Sequence[str], choices: Choices, purpose: Purpose) -> Vectors | Reading | list[Density]:
    files = [argument for argument in arguments if is_path(argument)] if arguments else [STDIN]
    if not files:
        return _typed(arguments, choices, purpose)
    table = open_table(files[0], choices.read)
    if others := list(arguments):
        others.remove(files[0])
    if others:
        problem = f"This command reads one table, so {quoted(others[0])} is left over."
        raise UsageError(problem, "Run it once for each.")
    plan = settle_headers([table], lambda samples: VectorTable(samples[0], choices, purpose), VectorTable.rehearse)
    return plan.read()


def _typed(arguments: Sequence[str], choices: Choices, purpose: Purpose) -> Vectors | list[Density]:
    texts = typed_arguments(arguments)
    densities = [found for text in texts if (found := density(text))]
    if densities:
        if len(densities) < len(texts) or not purpose.counts:
            problem = f"{densities[0].text} is continuous, and cannot stand where a list of numbers is needed."
            raise XentError(problem, "Give it to entropy, xent, kl or compare, beside others of its kind.")
        choices.refuse_for_densities()
        return densities
    choices.refuse_table_options()
    givens = [given for text in texts for given in typed_rows(text, "the input")]
    if len(givens) > 1:
        givens = [replace(given, title=f"list {number}") for number, given in enumerate(givens, 1)]
    return in_memory(givens, choices, purpose, Vectors([]))
