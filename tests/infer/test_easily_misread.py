"""Files whose obvious reading gives a plausible wrong number."""

import mpmath
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import xentcli
from xentcli.tables.csv import delimited

LOSS = float(-mpmath.log(mpmath.mpf("0.9") * mpmath.mpf("0.8") * mpmath.mpf("0.6")) / 3)


@pytest.mark.parametrize("key", ["", "SK_ID_CURR"])
def test_files_shuffled_on_any_shared_key(xent, key):
    xent.write("a.csv", f"{key},target\n7,1\n8,0\n9,1\n")
    xent.write("b.csv", f"{key},p\n9,0.6\n7,0.9\n8,0.2\n")
    command = "xent --true a.csv --pred b.csv"
    assert xent.value(command) == pytest.approx(LOSS)
    assert xent.value(f"{command} --id-col '{key}'") == pytest.approx(LOSS)
    assert xent.value(f"{command} --id-col none") == pytest.approx(float(-mpmath.log(0.6 * 0.1 * 0.2) / 3))


def test_a_fresh_index_pairs_by_position_unless_the_other_is_its_shuffle(xent):
    xent.write("a.csv", ",target\n7,1\n0,0\n4,1\n")
    xent.write("b.csv", ",p\n0,0.9\n1,0.2\n2,0.6\n")
    assert xent.value("xent --true a.csv --pred b.csv") == pytest.approx(LOSS)
    xent.write("a.csv", ",target\n2,1\n0,0\n1,1\n")
    assert sorted(xent.offers("xent --true a.csv --pred b.csv")) == ["--id-col ''", "--id-col none"]


@pytest.mark.parametrize("fast", [False, True])
@pytest.mark.parametrize(
    "table",
    [
        "label,prob_negative\n1,0.1\n0,0.8\n1,0.4\n",
        "label,prob_0\nyes,0.1\nno,0.8\nyes,0.4\n",
        "name,label,p\na,1,0.9\nb,0,0.2\nc,1,0.6\nAverage,0.667,0.567\n",
        "  label      p\n      1    0.9\n      0    0.2\n      1    0.6\n",
        'y,probs\n1,"[np.float64(0.1), np.float64(0.9)]"\n0,"[0.8, 0.2]"\n1,"[0.4, 0.6]"\n',
        '{"input_ids":[5,6,7],"label":1,"probs":[0.1,0.9]}\n{"input_ids":[5],"label":0,"probs":[0.8,0.2]}\n'
        '{"input_ids":"none","label":1,"probs":[0.4,0.6]}\n',
    ],
)
def test_read_rightly(xent, monkeypatch, table, fast):
    monkeypatch.setattr(delimited, "SMALL_FILE_BYTES", 0 if fast else 10_000)
    assert xent.value("xent", table) == pytest.approx(LOSS)


@pytest.mark.parametrize(
    ("table", "advice"),
    [
        ("label,prob_pos,prob_neg\n1,0.9,0.1\n0,0.2,0.8\n", "--classes 1,0"),
        ("label,confidence\n" + "1,0.9\n0,0.8\n" * 5, "confidence"),
        ("label,x1,pred\n1,0.3,1\n0,0.6,0\n", "hard predictions"),
        ("0.9,1\n0.2,0\n0.6,1\n", "--true-col 2"),
    ],
)
def test_refused(xent, table, advice):
    assert advice in xent.refusal("xent", table)


def test_transposed_labels_are_refused(xent):
    np.save("labels.npy", np.zeros((3, 2), int))
    np.save("logits.npy", np.zeros((2, 3, 4)))
    assert "transposed" in xent.refusal("xent --true labels.npy --pred logits.npy --logits")


def test_softmax_output_can_be_the_truth(xent):
    np.save("teacher.npy", [[0, np.log(3)], [np.log(3), 0]])
    np.save("student.npy", np.full((2, 2), 0.5))
    teacher = xent.text("softmax teacher.npy --format csv")
    expected = float(mpmath.log(0.5) / 4 + 3 * mpmath.log(1.5) / 4)
    assert xent.value("kl --true - --pred student.npy --logits", teacher) == pytest.approx(expected)


def test_many_short_group_names(xent, monkeypatch):
    monkeypatch.setattr(delimited, "SMALL_FILE_BYTES", 0)
    groups = xent.json("xent --by g", "y,p,g\n" + "".join(f"1,0.5,g{i % 300}\n" for i in range(700)))["groups"]
    assert [(each["name"], each["rows"]) for each in groups] == [(f"g{i}", 2 + (i < 100)) for i in range(300)]


def test_any_data_frame_matches_by_name():
    class Frame:  # all that a Polars frame shares with pandas'
        columns = ("1", "0")

        def __array__(self, dtype=None, copy=None):
            return np.array([[0.9, 0.1], [0.2, 0.8], [0.6, 0.4]])

    assert xentcli.log_loss([1, 0, 1], Frame()) == pytest.approx(LOSS)


@pytest.mark.parametrize("rows", [3, 12_000])
def test_wide_parquet_is_sampled_a_few_columns_at_a_time(xent, rows):
    columns = {f"x{i}": np.full(rows, 7.5) for i in range(70)} | {"label": [1, 0, 1] * (rows // 3)}
    pq.write_table(pa.table(columns | {"prob": [0.9, 0.2, 0.6] * (rows // 3)}), "wide.parquet", row_group_size=2000)
    assert xent.value("xent wide.parquet") == pytest.approx(LOSS)


def test_a_spreadsheet_error_does_not_turn_measurements_into_categories(xent):
    table = "age,t\n#DIV/0!,y\n" + "".join(f"{20 + 3 * i},{'yn'[i % 2]}\n" for i in range(9))
    assert "--categorical" in xent.refusal("gain", table)


def test_joined_files_lose_their_later_headers(xent):
    assert xent.value("gain", "sky,play\nsun,yes\nrain,no\n" * 2) == 1


def test_models_in_long_form_are_not_pooled(xent):
    table = "id,model,y,p\n1,a,1,.9\n2,a,0,.2\n1,b,1,.6\n2,b,0,.5\n"
    assert xent.offers("compare", table)[0] == "xent xent --by model"


def test_drift_knows_each_file_s_mark_for_missing(xent):
    xent.write("a.csv", "id,plan\n1,pro\n2,\n3,free\n4,pro\n")
    xent.write("b.csv", "id,plan\n1,pro\n2,NA\n3,free\n4,pro\n")
    assert xent.value("drift a.csv b.csv") == 0
    xent.write("b.csv", "id,plan\n1,pro\n2,NA\n3,\n4,pro\n")
    assert xent.value("drift a.csv b.csv") == pytest.approx(float(mpmath.log(2) / 4))


def test_drift_does_not_offer_measurements_as_categories(xent):
    column = "x\n" + "".join(f"{number / 7}\n" for number in range(200))
    xent.write("a.csv", column)
    xent.write("b.csv", f"{column}-\n")
    assert xent.offers("drift a.csv b.csv") == []


def test_one_name_for_both_sides_means_a_file_for_each(xent):
    xent.write("a.csv", "id,score\n1,1\n2,0\n3,1\n")
    xent.write("b.csv", "id,score\n1,.9\n2,.2\n3,.6\n")
    assert xent.value("xent a.csv b.csv --true-col score --pred-col score") == pytest.approx(LOSS)


def test_a_flag_does_not_displace_labels_that_both_files_hold(xent):
    xent.write("a.csv", "augmented,kind\n1,0\n0,1\n0,2\n")
    xent.write("b.csv", "kind,0,1,2\n0,.9,.05,.05\n1,.1,.8,.1\n2,.3,.1,.6\n")
    assert "--true-col kind" in xent.offers("xent --true a.csv --pred b.csv")
    assert xent.value("xent --true a.csv --pred b.csv --true-col kind") == pytest.approx(LOSS)


def test_a_flag_that_both_files_hold_is_no_class(xent):
    xent.write("a.csv", "smoker,target\n1,1\n0,0\n0,1\n")
    xent.write("b.csv", "proba,smoker,target\n.9,1,1\n.2,0,0\n.6,0,1\n")
    assert xent.value("xent --true a.csv --pred b.csv") == pytest.approx(LOSS)


def test_labels_that_both_files_hold_are_not_passed_over(xent):
    xent.write("b.csv", "id,default,p\n1,yes,.9\n2,no,.2\n3,yes,.6\n")
    xent.write("a.csv", "id,default,kfold\n1,yes,0\n2,no,1\n3,yes,1\n")
    assert xent.value("xent --true a.csv --pred b.csv") == pytest.approx(LOSS)
    xent.write("a.csv", "id,default,weekend\n1,yes,0\n2,no,1\n3,yes,1\n")
    assert "--true-col default" in xent.offers("xent --true a.csv --pred b.csv")


def test_two_questions_beside_one_probability(xent):
    refusal = xent.refusal("xent --true-col a,b --pred-col p --binary", "a,b,p\n1,0,.9\n0,1,.2\n")
    assert "Each entry is one yes/no question" in refusal


def test_f1_among_codes_is_a_class_though_it_has_no_rows(xent):
    names = [f"{letter}{number}" for letter in "BCDEF" for number in range(1, 6)]
    shares = {"F1": 0.01, "B1": 0.3}
    row = ",".join(str(shares.get(name, 0.03)) for name in names)
    report = xent.text("xent", f"label,{','.join(names)}\nB1,{row}\nB2,{row}\n")
    assert "25 classes" in " ".join(report.split())


def test_numbered_dummies_pair_by_their_numbers(xent):
    table = "is_2,is_0,is_1,cat,dog,eel\n0,1,0,.9,.05,.05\n0,0,1,.1,.8,.1\n1,0,0,.3,.1,.6\n"
    assert xent.value("xent", table) == pytest.approx(LOSS)
