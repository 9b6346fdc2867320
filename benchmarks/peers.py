"""The scripts a user would write instead of running xent: peers.py FUNCTION ARGUMENT...

Each function does its own imports, so that a process pays only for what it uses.
"""

import sys


def print_log_loss(labels, predictions, classes=None):
    from sklearn.metrics import log_loss

    print(log_loss(labels, predictions, labels=classes))


def print_table_loss(table):
    labels = table.pop("label")
    print_log_loss(labels, table)


def print_lines(values):
    sys.stdout.write("\n".join(map(str, values.tolist())) + "\n")


def pandas_csv(path):
    import pandas as pd

    print_table_loss(pd.read_csv(path))


def pandas_binary(path):
    import pandas as pd

    table = pd.read_csv(path)
    print_log_loss(table["label"], table["p"])


def pandas_classes(path):
    import pandas as pd

    table = pd.read_csv(path)
    labels = table.pop("label")
    # With a thousand classes some may have no row, and then scikit-learn has to be told of them.
    print_log_loss(labels, table, classes=range(table.shape[1]))


def pandas_semicolons(path):
    import pandas as pd

    print_table_loss(pd.read_csv(path, sep=";", decimal=","))


def pandas_row_names(path):
    import pandas as pd

    print_table_loss(pd.read_csv(path, index_col=0))


def pandas_parquet(path):
    import pandas as pd

    print_table_loss(pd.read_parquet(path))


def pandas_json_lines(path):
    import pandas as pd

    print_table_loss(pd.read_json(path, lines=True))


def pandas_csv_lists(path):
    import json

    import numpy as np
    import pandas as pd

    table = pd.read_csv(path, converters={"probs": json.loads})
    print_log_loss(table["label"], np.array(table["probs"].tolist()))


def pandas_parquet_lists(path):
    import numpy as np
    import pandas as pd

    table = pd.read_parquet(path)
    print_log_loss(table["label"], np.array(table["probs"].tolist()))


def pandas_join(solution, submission):
    import pandas as pd

    print_table_loss(pd.read_csv(solution).merge(pd.read_csv(submission), on="id").drop(columns="id"))


def pandas_compare(path):
    import pandas as pd

    table = pd.read_csv(path)
    labels = table.pop("label")
    for model in table:
        print_log_loss(labels, table[model])


def pandas_groups(path):
    import pandas as pd

    for _, group in pd.read_csv(path).groupby("fold"):
        print_table_loss(group.drop(columns="fold"))


def pandas_row_losses(path):
    import numpy as np
    import pandas as pd

    table = pd.read_csv(path)
    labels = table.pop("label")
    losses = -np.log(table.to_numpy()[np.arange(len(table)), labels])
    pd.DataFrame({"label": labels, "loss": losses}).to_csv(sys.stdout)


def polars_binary(path):
    import polars as pl

    on_truth = pl.when(pl.col("label") == 1).then(pl.col("p")).otherwise(1 - pl.col("p"))
    print(pl.scan_csv(path).select(-on_truth.log().mean()).collect(engine="streaming").item())


def polars_classes(path):
    import polars as pl

    on_truth = pl.concat_arr(pl.exclude("label")).arr.get(pl.col("label"))
    print(pl.scan_csv(path).select(-on_truth.log().mean()).collect(engine="streaming").item())


def scipy_logits(labels_path, logits_path):
    import numpy as np
    from scipy.special import logsumexp

    labels, logits = np.load(labels_path), np.load(logits_path)
    print((logsumexp(logits, axis=1) - logits[np.arange(len(labels)), labels]).mean(dtype=float))


def scipy_logit_kl(true_path, pred_path):
    import numpy as np
    from scipy.special import log_softmax

    log_p, log_q = (log_softmax(np.load(path), axis=1) for path in (true_path, pred_path))
    print((np.exp(log_p) * (log_p - log_q)).sum(axis=1).mean(dtype=float))


def scipy_temperature(path):
    import numpy as np
    import pandas as pd
    from scipy.optimize import minimize_scalar
    from scipy.special import logsumexp

    table = pd.read_csv(path)
    labels, logs = table.pop("label"), np.log(table.to_numpy())
    true_logs = logs[np.arange(len(logs)), labels]

    def loss(temperature):
        return (logsumexp(logs / temperature, axis=1) - true_logs / temperature).mean()

    print(minimize_scalar(loss, bounds=(0.05, 20), options={"xatol": 1e-6}).x)


def pandas_drift(before_path, after_path):
    import numpy as np
    import pandas as pd
    from scipy.spatial.distance import jensenshannon

    samples = pd.read_csv(before_path), pd.read_csv(after_path)
    for name, column in samples[0].items():
        if column.dtype == float:
            edges = np.quantile(column, np.arange(1, 10) / 10, method="inverted_cdf")
            counts = [np.bincount(np.searchsorted(edges, each[name]), minlength=10) for each in samples]
        else:
            counts = pd.concat([each[name].value_counts() for each in samples], axis=1).fillna(0).to_numpy().T
        print(jensenshannon(*counts) ** 2)


def json_perplexity(path):
    import json
    import math

    total = tokens = 0
    with open(path) as lines:
        for line in lines:
            logs = json.loads(line)["token_logprobs"]
            total, tokens = total - sum(logs), tokens + len(logs)
    print(math.exp(total / tokens))


def scipy_coin():
    from scipy.stats import entropy

    print(entropy([0.5, 0.5]))


def pandas_entropy(path):
    import pandas as pd
    from scipy.stats import entropy

    print_lines(entropy(pd.read_csv(path), axis=1))


def pandas_kl(true_path, pred_path):
    import pandas as pd
    from scipy.stats import entropy

    print(entropy(pd.read_csv(true_path), pd.read_csv(pred_path), axis=1).mean())


def pandas_softmax(path):
    import pandas as pd
    from scipy.special import softmax

    print_lines(softmax(pd.read_csv(path).to_numpy(), axis=1).ravel())


def pandas_perplexity(path):
    import math

    import pandas as pd

    print(math.exp(-pd.read_csv(path, usecols=["logprob"])["logprob"].mean()))


def pandas_observed(path):
    import pandas as pd
    from scipy.stats import entropy

    print(entropy(pd.read_csv(path, usecols=["token"])["token"].value_counts()))


def numpy_bytes(path):
    import numpy as np

    counts = np.bincount(np.fromfile(path, dtype=np.uint8))
    shares = counts[counts > 0] / counts.sum()
    print(-(shares * np.log2(shares)).sum())


def pandas_gain(path):
    import math

    import pandas as pd
    from sklearn.metrics import mutual_info_score

    # scikit-learn is several times slower on the words themselves than on their codes.
    table = pd.read_csv(path, dtype="category")
    target = table.pop("target").cat.codes
    for feature in table:
        print(mutual_info_score(table[feature].cat.codes, target) / math.log(2))


def sklearn_stumps(path):
    import pandas as pd
    from sklearn.tree import DecisionTreeClassifier

    table = pd.read_csv(path)
    target, _ = table.pop("target").factorize()
    for feature in table:
        stump = DecisionTreeClassifier(criterion="entropy", max_depth=1).fit(table[[feature]], target).tree_
        print(stump.impurity[0] - stump.impurity[1:] @ stump.n_node_samples[1:] / len(table))


def sklearn_tree(path):
    import pandas as pd
    from sklearn.tree import DecisionTreeClassifier, export_text

    table = pd.read_csv(path, dtype="category")
    target = table.pop("target").cat.codes
    features = pd.get_dummies(table)
    tree = DecisionTreeClassifier(criterion="entropy", random_state=0).fit(features, target)
    print(export_text(tree, feature_names=features.columns, max_depth=tree.get_depth()))


def pandas_id3(path):
    import numpy as np
    import pandas as pd

    def remaining_entropy(rows, feature):
        counts = rows.groupby([feature, "target"], observed=True).size()
        return -(counts * np.log2(counts / counts.groupby(level=0, observed=True).transform("sum"))).sum()

    def grow(rows, indent):
        features = rows.columns.drop("target")
        if rows["target"].nunique() == 1 or features.empty:
            print(indent + rows["target"].mode()[0])
            return
        best = min(features, key=lambda feature: remaining_entropy(rows, feature))
        for value, branch in rows.groupby(best, observed=True):
            print(f"{indent}{best} = {value}")
            grow(branch.drop(columns=best), indent + "  ")

    grow(pd.read_csv(path, dtype="category"), "")


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
