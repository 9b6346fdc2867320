"""Text tables as people save them."""

import gzip

import mpmath
import pytest
from table_reading import rows_of

from xentcli.tables import stream
from xentcli.tables.csv import delimited

CLEAN = "label,cat,dog\ncat,0.8,0.2\ndog,0.4,0.6\ncat,0.25,0.75\n"
LOSS = float(-mpmath.log(mpmath.mpf("0.8") * mpmath.mpf("0.6") * mpmath.mpf("0.25")) / 3)
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
MARKDOWN = "| label | cat | dog |\n|:--|--:|--:|\n| cat | 0.8 | 0.2 |\n| dog | 0.4 | 0.6 |\n| cat | 0.25 | 0.75 |\n"
SAVED = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "doubled cr": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.rstrip(),
    "bom": "\ufeff" + CLEAN,
    "gzip": gzip.compress(CLEAN.encode()),
    "two gzip members": gzip.compress(CLEAN[:20].encode()) + gzip.compress(CLEAN[20:].encode()),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", "   "),
    "padded": CLEAN.replace(",", " , "),
    "padded quotes": CLEAN.replace("cat", ' "cat" '),
    "decimal commas": SEMICOLONS,
    "decimal commas and tabs": SEMICOLONS.replace(";", "\t"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "empty rows": CLEAN.replace("\n", "\n,,\n \n"),
    "many blank lines first": "\n" * 70_000 + CLEAN,
    "title": "Results, second run\n\n" + CLEAN,
    "year as title": "2024\n" + CLEAN,
    "padded title": "Results,,\n,,\n" + CLEAN,
    "title with quotes": '"Best" model\n' + CLEAN,
    "comment with an open quote": '# sizes: 3, "large\n' + CLEAN,
    "many comments": "# a setting, and its value\n" * 3000 + CLEAN,
    "comment below": CLEAN + "# the end\n",
    "commented header": "# " + CLEAN,
    "header after a hash": "#" + CLEAN,
    "sep line": "sep=;\r\n" + SEMICOLONS,
    "fenced": f"```csv\n{CLEAN}```\n",
    "markdown": MARKDOWN,
    "fenced markdown": f"```\n{MARKDOWN}```",
    "percent and fractions": "label,cat,dog\ncat,80%,20 %\ndog,2/5,3/5\ncat,1/4,.75\n",
    "total": CLEAN + "Total,1.45,1.55\n,,\n",
    "pandas index": ",label,cat,dog\n0,cat,0.8,0.2\n1,dog,0.4,0.6\n2,cat,0.25,0.75\n",
    "r row names": '"label" "cat" "dog"\n"1" "cat" 0.8 0.2\n"2" "dog" 0.4 0.6\n"3" "cat" 0.25 0.75\n',
    "semicolon in a quoted name": '"a;b","label","cat","dog"\nx,cat,0.8,0.2\ny,dog,0.4,0.6\nz,cat,0.25,0.75\n',
    "bar in a name above quotes": 'a|b,label,cat,dog\n"x",cat,0.8,0.2\n"y",dog,0.4,0.6\n"z",cat,0.25,0.75\n',
    "headerless under a padded title": "Results,\n,\n1,0.8\n0,0.4\n1,0.25\n",
    "headerless under a title with a comma": "Results, 2024\n1;0,8\n0;0,4\n1;0,25\n",
    "true and false": "y,p\nTrue,0.8\nFalse,0.4\nTRUE,0.25\n",
    "numpy savetxt": "# y p\n1.0e+00 8.0e-01\n0.0e+00 4.0e-01\n1.0e+00 2.5e-01\n",
    "fenced json lines": '```json\n{"y":1,"p":0.8}\n{"y":0,"p":0.4}\n{"y":1,"p":0.25}\n```\n',
}


@pytest.fixture(params=["plain", "fast"])
def either_path(request, monkeypatch):
    if request.param == "fast":
        monkeypatch.setattr(delimited, "SMALL_FILE_BYTES", 0)


@pytest.mark.parametrize("name", SAVED)
def test_same_loss_as_the_clean_file(xent, either_path, name):
    assert xent.value(f"xent {xent.write('saved', SAVED[name])}") == pytest.approx(LOSS, rel=1e-14)


@pytest.mark.parametrize("encoding", ["utf-16", "gbk", "utf-32"])
def test_another_encoding_is_read_only_when_named(xent, monkeypatch, encoding):
    monkeypatch.setattr(stream, "BLOCK_BYTES", 7)
    saved = CLEAN.replace("cat", "兔子").encode(encoding)
    assert "--encoding" in xent.refusal("xent", saved)
    assert xent.value(f"xent --encoding {encoding}", saved) == pytest.approx(LOSS, rel=1e-14)


@pytest.mark.parametrize(
    ("text", "header", "lines"),
    [
        ("#ff0000,3\n#00ff00,5\n#0000ff,2\n", None, [1, 2, 3]),
        ("#1,0.9\n1,0.8\n0,0.3\n", None, [2, 3]),
        ("#,food,n\n1,rice,3\n2,soup,5\n", ["#", "food", "n"], [2, 3]),
        ("class,120\ndef,300\n", None, [1, 2]),
        ("label,1\nyes,0.5\nno,0.25\n", ["label", "1"], [2, 3]),
        ("D1,sunny,no\nD2,rain,yes\nD3,sunny,no\n", None, [1, 2, 3]),
        ("x,y\na,y\nb,n\n", ["x", "y"], [2, 3]),
        ("food,2020,2021\nrice,3,4\n", ["food", "2020", "2021"], [2]),
        ("image,3,5,8\na,0.2,0.3,0.5\n", ["image", "3", "5", "8"], [2]),
        ("young,2,3\nold,4,1\n", None, [1, 2]),
        ("label\nclass 1\nclass 2\n", ["label"], [2, 3]),
        ("label\noops\n0\n1\n", ["label"], [2, 3, 4]),
        ("city\nNew York\nParis\n", ["city"], [2, 3]),
        ('p\n0.5\n""\n \n0.25\n', ["p"], [2, 3, 5]),
        ('"two\nlines",n\na,1\n', ["two lines", "n"], [3]),
        (",food,n\n0,rice,3\n1,soup,5\n2,Total,8\n", ["", "food", "n"], [2, 3]),
        (",kind,n\n0,None,3\n1,Partial,5\n2,Total,2\n", ["", "kind", "n"], [2, 3, 4]),
        ("word,n\nthe,30\nof,20\ntotal,2\n", ["word", "n"], [2, 3, 4]),
        ("word,n\nthe,30\nof,20\ntotal,50\n", ["word", "n"], [2, 3]),
        ("loss,n\nTotal,1\nPart,2\nTotal,3\n", ["loss", "n"], [2, 3, 4]),
    ],
)
def test_which_lines_are_the_header_and_the_rows(tmp_path, text, header, lines):
    (path := tmp_path / "table").write_bytes(text.encode())
    names, rows = rows_of(path, fast=False)
    assert (names, [line for line, _ in rows]) == (header, lines)


@pytest.mark.parametrize(
    ("command", "text"),
    [
        ("entropy", "a,0,1\nb,0.3,0.7\n"),
        ("entropy --logits", "a,1,2,3\nb,0.5,4,-1\n"),
        ("entropy", "food,2010,2020\nrice,3,4\n"),
    ],
)
def test_a_first_line_that_fits_both_ways_is_refused(xent, command, text):
    assert "--no-header" in xent.refusal(command, text)
    assert len(xent.values(f"{command} --header", text)) == 1
    assert len(xent.values(f"{command} --no-header", text)) == 2


def test_one_quoted_pair_of_numbers_does_not_make_decimal_commas(xent):
    loss = xent.value("xent --logits --pred-col z", 'tags,y,z\n"1,2",1,1.234\nx,0,0.5\n')
    assert loss == pytest.approx(float(mpmath.log((1 + mpmath.exp("-1.234")) * (1 + mpmath.exp("0.5"))) / 2))


def test_points_beside_semicolons_are_refused_only_where_they_may_mark_thousands(xent):
    assert "thousands" in xent.refusal("entropy --normalize", "food;n\nrice;1.200\nsoup;35\n")
    assert xent.value("entropy --normalize --bits", "food;n\nrice;1.200\nsoup;1.200\n") == 1
    assert xent.value("entropy --normalize --bits", "food;n\nrice;1.000\nsoup;1\nbuns;2.0\n") == 1.5


def test_a_total_above_a_great_many_empty_rows(xent, monkeypatch):
    monkeypatch.setattr(stream, "BLOCK_BYTES", 100)
    assert xent.value("entropy --bits", "food,n\nrice,4\nsoup,4\nTotal,8\n" + ",\n" * 1000) == 1


def test_a_missing_first_list_does_not_set_the_width(xent):
    loss = xent.value("xent --skip-missing", 'label,p\n0,NA\n1,"[0.5, 0.5]"\n')
    assert loss == pytest.approx(float(mpmath.log(2)))


def test_what_was_left_out_is_stated(xent):
    notes = " ".join(xent.json("xent", f"Results\n{SEMICOLONS}Total;1,45;1,55\n")["notes"])
    assert "1 title" in notes
    assert "decimal marks" in notes
    assert "line 6, the row named 'Total'" in notes
