"""Data files as people save them: the same values, or a message that names the cause."""

import csv
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import tmbpy
from tmbpy.csv_files import write_csv

CLEAN = "x,k,note\n1.5,north,a\n-2,east,b\nNA,north,c\n"
X, K = [1.5, -2, np.nan], [1, 0, 1]


@pytest.fixture
def seen(echo_inputs, tmp_path):
    """What a template sees of a file."""

    def read(content, name="data.csv"):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        report = tmbpy.Objective(echo_inputs, tmp_path / name).report()
        return report["x"], report["k"]

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r").rstrip(),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t").replace(".", ","),
        CLEAN.replace(",", "   ").replace("\n", " \n "),
        CLEAN.replace(",", " , "),
        CLEAN.replace("1.5", '"1,5"'),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("\n", "\n\n  \n"),
        "Counts of 2020,,\n,,\n" + CLEAN + ",,\n,,\n",
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace(",a", ',"a; ""b"", and\nc"').replace(",b\n", ",12 kg\n"),
        '"","x","k"\n"1",1.5,"north"\n"2",-2,"east"\n"3",NA,"north"\n',
        '"";"x";"k"\n"1";1,5;"north"\n"2";-2;"east"\n"3";NA;"north"\n',
        "x,k\n1.5,\u00e9\n-2,f\nNA,e\u0301\n",
        "x,k\n+15e-1,TRUE\n-2.,false\n,True",
        *(CLEAN.replace("NA", missing) for missing in ("", "NaN", "n/a", "#N/A", "NULL", ".")),
    ],
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(seen, text):
    assert_array_equal(seen(text), [X, K])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\n,,\n", "is empty"),
        ("x,k\n", "no rows below its header"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        ("1,2\n3,4\n", "needs a header that names its columns, but line 1 has numbers"),
        ("x\n1,5\n2,5\n", "line 2 has numbers.*decimal commas"),
        (CLEAN.replace("note", "x"), "2 columns called 'x'"),
        (CLEAN.replace("1.5", "1,5"), "line 2 of .* has 4 cells, but the header has 3; look for decimal commas"),
        ('"x" "k"\n"1" 5 0\n"2" 6 1\n', "line 2 of .* has 3 cells, but the header has 2.*row names"),
        (CLEAN.replace(",b", ""), "line 3 of .* has 2 cells, but the header has 3"),
        (CLEAN.replace(",b", ',"b'), "stray quotation mark on or after line 3"),
        (CLEAN.replace("-2,east,b", ",,"), "line 3 of .* is empty, and could be a gap or a missing observation"),
        ("x\n1\n\n2\n", "line 3 of .* is empty"),
        ("note,x,k\na,1,0\nb,2,1\nTotal,3,1\n", "line 4 of .* starts with 'Total'"),
        (CLEAN + CLEAN, r"data\['x'\] has 'x' on line 5 of .*data.csv, which is not a number"),
        (CLEAN.replace("-2", "<2"), r"data\['x'\] has '<2' on line 3"),
        ("x;k\n1.234;0\n5;1\n", "'1.234' on line 2 .* decimals or thousands"),
        ('x,k\n1.5,"1,234"\n2,"2,000"\n', r"data\['k'\] has '1,234' on line 2"),
        ("x;k\n1,5;0\n2.5;1\n", "on line 2 .* decimal mark is not that of the others"),
        ("x,k\n1,3 eggs\n2,5 eggs\n", r"data\['k'\] has '3 eggs' on line 2"),
        ("x,k\n9007199254740992,0\n9007199254740993,1\n", "on line 2 .* too long to tell apart"),
        ("x,k\n1,3\n2,five\n", r"data\['k'\] has 'five' on line 3"),
        ("x,k\nlow,0\nhigh,1\n", r"needs measurements, but data\['x'\] is categorical or text"),
        (CLEAN.replace("east", "NA"), r"needs whole numbers, but data\['k'\]\[1\] is nan"),
        (CLEAN.replace("NA,north", "NA,North"), "has both 'North' and 'north'; spell them alike"),
        (CLEAN.replace("NA,north", "NA,north\0"), "spell them alike"),
        (CLEAN.replace("x", "X"), "did you mean 'X'"),
    ],
)
def test_a_doubtful_table_is_refused_with_the_cause(seen, content, message):
    with pytest.raises(tmbpy.InputError, match=message):
        seen(content)


def test_options_settle_what_the_file_leaves_open(tmp_path):
    (file := tmp_path / "data.csv").write_text("x;k\n1,234;0\n;\n5;1\n")
    table = tmbpy.read_csv(file, decimal=",", skip_empty_rows=True)
    assert table["x"].to_dict() == {2: 1.234, 4: 5}


def test_long_tags_that_would_round_to_one_number_stay_apart(tmp_path):
    (file := tmp_path / "data.csv").write_text(f"tag,far\n{10**18 + 1},{10**18}\n{10**18 + 2},{10**19}\n7,1\nNA,2\n")
    table = tmbpy.read_csv(file)
    assert table["tag"].astype("category").cat.codes.tolist() == [0, 1, 2, -1]
    assert table["far"].tolist() == [1e18, 1e19, 1, 2]


@pytest.mark.parametrize("seed", range(20))
def test_whatever_pandas_writes_comes_back_exactly(tmp_path, seed):
    rng = np.random.default_rng(seed)
    labels = rng.choice(["a b", "c,d", "e;f", 'g"h', "é", "i\nj"], 30)
    numbers = np.where(rng.random(30) < 0.2, np.nan, rng.normal(size=30) * 10.0 ** rng.integers(-20, 20, 30))
    frame = pd.DataFrame({"x, y; z": numbers, "label": labels, "k": rng.integers(-9999, 9999, 30)})
    options = {"sep": rng.choice(list(",;\t")), "decimal": rng.choice(list(".,")), "index": bool(seed % 2)}
    frame.to_csv(tmp_path / "data.csv", lineterminator=rng.choice(["\n", "\r\n"]), **options)
    pd.testing.assert_frame_equal(tmbpy.read_csv(tmp_path / "data.csv").reset_index(drop=True), frame, check_exact=True)


def test_json_has_entries_or_records(seen):
    entries = json.dumps({"x": [1.5, -2, None], "k": ["north", "east", "north"]})
    records = json.dumps([{"x": 1.5, "k": 1}, {"k": 0, "x": -2}, {"k": 1}])
    columns = pd.DataFrame({"x": X, "k": K}, [10, 2, 7]).to_json()
    for content in (entries, entries.encode("utf-8-sig"), records, columns):
        assert_array_equal(seen(content, "data.JSON"), [X, K])


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ('{"x": [1], "k": [0], "x": [2]}', "data.json", "'x' stands twice"),
        ('{"x": [1,\n]}', "data.json", "as JSON: .*line"),
        ('{"x": [1, "2"], "k": [0]}', "data.json", r"data\['x'\]\[1\] is the text '2'"),
        ("[1, 2]", "data.json", "must have names.* holds an array"),
        ("[" * 100_000, "data.json", "as JSON"),
        (pickle.dumps({"x": [1]}), "data.npz", "not from numpy.savez"),
        ("x,k", "data.xlsx", "cannot tell the format.*csv"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_other_bad_files_are_refused_with_the_cause(seen, content, name, message):
    with pytest.raises(tmbpy.InputError, match=message):
        seen(content, name)


def test_npz_never_unpickles(seen, tmp_path):
    class Touches:
        def __reduce__(self):
            return Path.touch, (tmp_path / "touched",)

    pickled = np.array([Touches()])
    np.savez_compressed(tmp_path / "data.npz", x=X, k=["north", "east", "north"], unread=pickled)
    assert_array_equal(seen(None, "data.npz"), [X, K])
    with pytest.raises(tmbpy.InputError, match="damaged"):
        seen((tmp_path / "data.npz").read_bytes()[:-30], "data.npz")
    np.savez(tmp_path / "data.npz", x=pickled, k=K)
    with pytest.raises(tmbpy.InputError, match=r"data\['x'\] is pickled"):
        seen(None, "data.npz")
    assert not (tmp_path / "touched").exists()


def test_written_text_is_no_formula_and_numbers_stay_numbers(tmp_path):
    write_csv(pd.DataFrame({"-x": [-1.5] * 3, "name": ["=1+1", " @a", "b;=c"]}), tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(newline="") as file:
        rows = list(csv.reader(file, quoting=csv.QUOTE_NONNUMERIC))
    assert rows == [["'-x", "name"], [-1.5, "'=1+1"], [-1.5, "' @a"], [-1.5, "b;=c"]]
