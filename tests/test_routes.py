"""The same data typed, in a file or through Python gives the same answer."""

import mpmath
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import xentcli

NAMES = ["cat", "hot dog", "bird", "eel", "fox"]
SPELLINGS = [str, str.upper, "p_{}".format, lambda name: name.replace(" ", "_") + "_prob"]


def typed(values):
    return "'" + ",".join(f"{name}={value!r}" for name, value in values.items()) + "'"


def by_every_route(xent, command, p, q):
    pd.DataFrame([p, p]).to_csv("p_rows.csv", index=False)
    pd.DataFrame([q, q]).to_csv("q_rows.csv", index=False)
    pd.Series(p, name="p").rename_axis("word").to_csv("p_down.csv")
    pd.Series(q, name="q").rename_axis("word").to_csv("q_down.csv")
    function = {"xent": xentcli.cross_entropy, "kl": xentcli.kl_divergence}[command]
    return [
        xent.value(f"{command} --true {typed(p)} --pred {typed(q)}"),
        xent.value(f"{command} --true {typed(p)} --pred q_rows.csv"),
        xent.value(f"{command} --true p_rows.csv --pred {typed(q)}"),
        xent.value(f"{command} --true p_rows.csv --pred q_rows.csv"),
        xent.value(f"{command} p_down.csv q_down.csv"),
        function(p, q),
        function(pd.Series(p), pd.Series(q)),
        function(pd.DataFrame([p]), pd.DataFrame([q]))[0],
    ]


@pytest.mark.parametrize("command", ["xent", "kl"])
@pytest.mark.parametrize("seed", range(12))
def test_named_classes_in_any_order_and_spelling(xent, command, seed):
    rng = np.random.default_rng(seed)
    sizes = [(5, 5), (3, 5), (5, 4)][seed % 3]
    p, q = (dict(zip(rng.permutation(NAMES[:size]).tolist(), rng.dirichlet(np.ones(size)).tolist())) for size in sizes)
    expected = sum(
        each * mpmath.log((each if command == "kl" else 1) / mpmath.mpf(q[name])) if name in q else mpmath.inf
        for name, each in p.items()
    )
    respelled = {SPELLINGS[seed % 4](name): value for name, value in q.items()}
    assert by_every_route(xent, command, p, respelled) == pytest.approx([float(expected)] * 8, rel=1e-12)


@pytest.mark.parametrize("classes", [["dog", "cat"], ["1", "0"], ["2", "1"]])
def test_labels(xent, classes):
    labels, rows = [classes[0], classes[1], classes[0]], [[0.8, 0.2], [0.4, 0.6], [0.3, 0.7]]
    frame = pd.DataFrame(rows, columns=[f"p_{name}" for name in classes])
    answers = [
        xent.value(f"xent --label {','.join(labels)} --classes {','.join(classes)} --pred '{rows}'"),
        xent.value("xent", frame.assign(label=labels).to_csv(index=False)),
        xent.value(f"xent --label {','.join(labels)}", frame.to_csv(index=False)),
        xentcli.log_loss(labels, frame),
        xentcli.log_loss(labels, rows, classes=classes),
    ]
    assert answers == pytest.approx([float(-mpmath.log(0.8 * 0.6 * 0.3) / 3)] * 5)


def test_categories(xent):
    feature, target = ["v1.1", "v1.10", "2", "2.0", "Sun", "sun", "?", ""], list("ynynyyny")
    table = pd.DataFrame({"f": feature * 2, "t": target * 2}).to_csv(index=False)
    shares = mpmath.mpf(5) / 8, mpmath.mpf(3) / 8
    expected = float(-sum(each * mpmath.log(each, 2) for each in shares) - 0.5)
    assert [xent.value("gain", table), xentcli.information_gain(feature, target)] == pytest.approx([expected] * 2)


def test_python_reads_and_refuses_as_the_command_does():
    assert xentcli.entropy(pd.DataFrame({"p": [0.2, 0.3, 0.5]})) == pytest.approx(stats.entropy([0.2, 0.3, 0.5]))
    with pytest.raises(xentcli.XentError, match="observations"):
        xentcli.entropy([1, 0, 1, 1])
    with pytest.raises(xentcli.XentError, match="order looks wrong"):
        xentcli.log_loss([1, 2], pd.DataFrame([[0.8, 0.1, 0.1], [0.1, 0.8, 0.1]], columns=["cat", "dog", "bird"]))
