"""What is timed, and against what. File names refer to the inputs that data.py writes."""

import re
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import checks
from measure import Command

HERE = Path(__file__).resolve().parent
INPUT_FILE = re.compile(r"\w+\.(?:csv\.gz|csv|npy|parquet|jsonl|json|xlsx|safetensors)")
PANDAS_SKLEARN = "pandas + scikit-learn"
PANDAS_SCIPY = "pandas + scipy"


@dataclass(frozen=True)
class Peer:
    name: str
    command: Command
    agrees: Callable[[Path, Path], bool] | None  # None where the answers are not comparable


class Job:
    def __init__(self, name, command, *peers):
        self.name, self.command, self.peers = name, command, peers

    def input_files(self):
        commands = [self.command, *(peer.command for peer in self.peers)]
        words = [word for each in commands for word in each.arguments + each.piped_from.split()]
        return sorted({word for word in words if INPUT_FILE.fullmatch(word)})


def xent(arguments, **options):
    return Command([str(Path(sys.executable).with_name("xent")), *arguments.split()], **options)


def script(name, arguments, agrees=checks.same_numbers):
    return Peer(name, Command([sys.executable, str(HERE / "peers.py"), *arguments.split()]), agrees)


def quiet_run(path, agrees=checks.same_numbers):
    return Peer("xent -q, clean file", xent(f"xent {path} -q"), agrees)


def headline_jobs():
    for name, path, layout in [
        ("CSV, 10M rows, binary", "binary.csv", "binary"),
        ("CSV, 2M × 10 classes", "ten.csv", "classes"),
        ("CSV, 20k × 1000 classes", "thousand.csv", "classes"),
    ]:
        yield Job(
            f"headline: {name}",
            xent(f"xent {path} -q"),
            script(PANDAS_SKLEARN, f"pandas_{layout} {path}"),
            script("Polars, no validation", f"polars_{layout} {path}"),
        )
    yield Job(
        "headline: npy logits, 4096 × 50257",
        xent("xent --true labels.npy --pred logits.npy --logits -q"),
        script("numpy + scipy", "scipy_logits labels.npy logits.npy", checks.same_in_float32),
    )
    yield Job(
        "headline: KL of two logit files, 2048 × 50257",
        xent("kl base.npy rounded.npy --true-logits --logits -q"),
        script("numpy + scipy", "scipy_logit_kl base.npy rounded.npy", checks.same_in_float32),
    )
    yield Job(
        "headline: calibrate, 2M × 10",
        xent("calibrate ten.csv -q"),
        script("pandas + scipy's minimiser", "scipy_temperature ten.csv", checks.same_in_float32),
    )
    yield Job(
        "headline: drift, 2M × 8 mixed columns",
        xent("drift before.csv after.csv -q"),
        script(PANDAS_SCIPY, "pandas_drift before.csv after.csv"),
    )
    yield Job(
        "headline: perplexity, 5M tokens in JSON Lines",
        xent("perplexity documents.jsonl -q"),
        script("a json loop", "json_perplexity documents.jsonl"),
    )
    yield Job(
        "headline: gain, 2M × 12 words", xent("gain words.csv -q"), script(PANDAS_SKLEARN, "pandas_gain words.csv")
    )
    yield Job(
        "headline: entropy 0.5 0.5",
        xent("entropy 0.5 0.5"),
        script("scipy one-liner", "scipy_coin", checks.shown_in_report),
    )


def output_jobs():
    for name, path in [("10M rows, binary", "binary.csv"), ("2M × 10", "ten.csv")]:
        yield Job(f"output: report, {name}", xent(f"xent {path}"), quiet_run(path, checks.shown_in_report))
    yield Job(
        "output: --format csv, 2M × 3",
        xent("xent three.csv --format csv"),
        script("pandas", "pandas_row_losses three.csv", checks.same_row_losses),
    )
    yield Job(
        "output: --by, 2M × 3, 20 groups",
        xent("xent grouped.csv --by fold --json"),
        quiet_run("three.csv", checks.same_json_value),
        script(PANDAS_SKLEARN, "pandas_groups grouped.csv", checks.same_groups),
    )
    for option, command in [
        ("--all", xent("xent three.csv --all")),
        # A miss is the slow case: every explanation has to be worked out.
        ("--expect", xent("xent three.csv --expect 0.1234", exit_code=3)),
        ("--plot", xent("xent three.csv --plot plot.png")),
    ]:
        yield Job(f"output: {option}, 2M × 3", command, quiet_run("three.csv", checks.shown_in_report))


def dialect_jobs():
    for name, path, reader in [
        ("text labels", "animals.csv", "pandas_csv"),
        ("CRLF", "crlf.csv", "pandas_csv"),
        ("decimal commas", "semicolons.csv", "pandas_semicolons"),
        ("R's quoted cells", "quoted.csv", "pandas_row_names"),
    ]:
        yield Job(
            f"dialect: {name}, 2M × 3",
            xent(f"xent {path} -q"),
            quiet_run("three.csv"),
            script(PANDAS_SKLEARN, f"{reader} {path}"),
        )


def format_jobs():
    for name, path, reader in [
        ("gzip", "three.csv.gz", "pandas_csv"),
        ("Parquet", "three.parquet", "pandas_parquet"),
        ("JSON Lines", "three.jsonl", "pandas_json_lines"),
        ("lists in CSV", "lists.csv", "pandas_csv_lists"),
        ("tensors in Parquet", "tensors.parquet", "pandas_parquet_lists"),
        ("lists in Parquet", "lists.parquet", "pandas_parquet_lists"),
    ]:
        yield Job(f"format: {name}, 2M × 3", xent(f"xent {path} -q"), script(PANDAS_SKLEARN, f"{reader} {path}"))


def command_jobs():
    yield Job(
        "command: join on shuffled ids, 2M × 3",
        xent("xent --true solution.csv --pred submission.csv -q"),
        script(PANDAS_SKLEARN, "pandas_join solution.csv submission.csv"),
    )
    models = " ".join(f"--pred-col model_{index}" for index in range(5))
    yield Job(
        "command: compare five models, 2M rows",
        xent(f"compare models.csv --true-col label {models} -q"),
        script(PANDAS_SKLEARN, "pandas_compare models.csv"),
    )
    yield Job(
        "command: entropy of each row, 2M × 3",
        xent("entropy teacher.csv -q"),
        script(PANDAS_SCIPY, "pandas_entropy teacher.csv"),
    )
    yield Job(
        "command: kl of two files, 2M × 3",
        xent("kl --true teacher.csv --pred student.csv -q"),
        script(PANDAS_SCIPY, "pandas_kl teacher.csv student.csv"),
    )
    yield Job(
        "command: selfinfo perplexity, 2M tokens",
        xent("selfinfo tokens.csv --logprobs"),
        script("pandas", "pandas_perplexity tokens.csv", checks.shown_in_report),
    )
    yield Job(
        "command: softmax of each row, 2M × 3",
        xent("softmax scores.csv -q"),
        script(PANDAS_SCIPY, "pandas_softmax scores.csv"),
    )
    yield Job(
        "command: --observed, 2M tokens",
        xent("entropy tokens.csv --observed --col token -q"),
        script(PANDAS_SCIPY, "pandas_observed tokens.csv"),
    )
    ent = Peer("ent", Command(["ent", "-t", "three.csv"]), checks.same_as_ent)
    yield Job(
        "command: --bytes, 121 MB",
        xent("entropy three.csv --bytes --bits -q"),
        script("numpy", "numpy_bytes three.csv"),
        *([ent] if shutil.which("ent") else []),
    )
    yield Job(
        "command: gain thresholds, 2M × 4",
        xent("gain numbers.csv -q"),
        script("scikit-learn stumps", "sklearn_stumps numbers.csv", checks.same_in_float32),
    )
    yield Job(
        "command: gain --tree, 200k × 12",
        xent("gain tree.csv --tree"),
        script("pandas ID3", "pandas_id3 tree.csv", agrees=None),
        script("scikit-learn tree", "sklearn_tree tree.csv", agrees=None),
    )


def report_jobs():
    """Each newer command's full report, and its pipe, against its own -q on a file."""
    for name, command, piped in [
        ("calibrate, 2M × 10", "calibrate ten.csv", "ten.csv"),
        ("calibrate, 10M rows, binary", "calibrate binary.csv", "binary.csv"),
        ("drift", "drift before.csv after.csv", "after.csv"),
        ("perplexity", "perplexity documents.jsonl", "documents.jsonl"),
        ("perplexity from logits", "perplexity labels.npy logits.npy --no-shift", "logits.npy"),
        ("KL of two logit files", "kl base.npy rounded.npy --true-logits --logits", "rounded.npy"),
        ("joint", "joint words.csv --col feature_0,target", "words.csv"),
        ("--cluster", "xent grouped.csv --cluster fold", "grouped.csv"),
    ]:
        quiet = Peer("xent -q", xent(f"{command} -q"), None)
        yield Job(f"report: {name}", xent(command), quiet)
        yield Job(f"pipe: {name}", xent(f"{command.replace(piped, '-')} -q", piped_from=f"cat {piped}"), quiet)


def shape_jobs():
    yield Job(
        "shape: compare 1,000 models on 1,000 rows",
        xent("compare many.csv -q"),
        script(PANDAS_SKLEARN, "pandas_compare many.csv"),
    )
    yield Job(
        "shape: the report of those", xent("compare many.csv"), Peer("xent -q", xent("compare many.csv -q"), None)
    )
    yield Job(
        "shape: --observed, 3M distinct floats",
        xent("entropy floats.csv --observed --col token -q"),
        script(PANDAS_SCIPY, "pandas_observed floats.csv"),
    )
    yield Job(
        "shape: gain, 20 rows × 10,000 columns",
        xent("gain wide.csv -q"),
        script(PANDAS_SKLEARN, "pandas_gain wide.csv"),
    )


def size_jobs():
    yield Job("size: 1,000 rows", xent("xent small.csv -q"), script(PANDAS_SKLEARN, "pandas_csv small.csv"))
    piped = xent("xent -q", piped_from="cat binary.csv")
    yield Job("size: pipe, 10M rows", piped, quiet_run("binary.csv"))
    ten_copies = " && ".join(["cat binary.csv"] + 9 * ["tail -n +2 binary.csv"])
    yield Job(
        "size: pipe, 100M rows",
        xent("xent -q", piped_from=ten_copies),
        Peer("xent -q, a tenth of the rows", piped, checks.same_numbers),
    )


def api_jobs(scale):
    def job(function, kind, description, peer_module):
        def call(module):
            arguments = [sys.executable, str(HERE / "api.py"), module, function, kind, str(scale)]
            return Command(arguments, times_itself=True)

        peer = Peer(peer_module, call(peer_module), checks.same_numbers)
        return Job(f"api: {function}, {description}", call("xentcli"), peer)

    yield job("log_loss", "labelled", "2M × 10", "sklearn.metrics")
    yield job("kl_divergence", "reversed", "10M numbers, one side a reversed view", "scipy.stats")
    for function in ["entropy", "kl_divergence"]:
        for kind, description in [("three", "3 numbers"), ("vector", "10M numbers"), ("rows", "1M × 10")]:
            yield job(function, kind, description, "scipy.stats")


def all_jobs(scale):
    return [
        *headline_jobs(),
        *output_jobs(),
        *dialect_jobs(),
        *format_jobs(),
        *command_jobs(),
        *report_jobs(),
        *shape_jobs(),
        *size_jobs(),
        *api_jobs(scale),
    ]
