"""Tables as they are: formats, roles, gaps, and the records that they give."""

import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from dpscope.records import limits, load_records, load_table, read_records, read_table
from dpscope.records.table_records import records_of

SAMPLES = Path(__file__).parents[1] / "samples" / "records"
CLINIC = pd.DataFrame(
    {
        "patient_id": [str(100 + i // 3) for i in range(12)],
        "visit": pd.to_datetime([f"2024-{i + 1:02}-{2 * i + 3:02}" for i in range(12)]),
        "town": ["Köln", "Oslo", None, "New York"] * 3,
        "wage": [1234.5 * (i + 1) if i != 4 else np.nan for i in range(12)],
        "label": ["no", "yes"] * 6,
    }
)
ROLES = dict(zip(CLINIC, ("person", "date", "category", "number", "category"), strict=True))


def read(content, name="t.csv", **options):
    content = content if isinstance(content, bytes) else content.encode()
    return read_table([(name, content)], **options)


def column(name, cells):
    """A table with that column after one of numbers."""
    return read(f"a;{name}\n" + "".join(f"{i * i}.5;{cell}\n" for i, cell in enumerate(cells)))


def says(result, text):
    return any(text in note for note in result.notes)


def workbook(**sheets):
    with pd.ExcelWriter(buffer := io.BytesIO(), engine="openpyxl") as writer:
        for name, frame in sheets.items():
            frame.to_excel(writer, sheet_name=name, index=False, startrow=2, startcol=1)
    return buffer.getvalue()


def parquet(table):
    pq.write_table(table, buffer := io.BytesIO())
    return buffer.getvalue()


def saved(**options):
    return CLINIC.to_csv(index=False, **options)


def grouped(value):
    return f"{value:,.2f}".translate(str.maketrans(",.", ".,"))


FORMS = {
    "clean.csv": saved,
    "question marks.data": lambda: saved(na_rep="?").replace(",", ", "),
    "german.csv": lambda: saved(sep=";", float_format=grouped, date_format="%d.%m.%Y"),
    "hint.csv": lambda: "sep=;\n" + saved(sep=";", decimal=",", date_format="%d/%m/%y"),
    "american.csv": lambda: saved(float_format="${:,.2f}".format, date_format="%m/%d/%Y"),
    "unicode.txt": lambda: saved(sep="\t", na_rep="NA", date_format="%d-%b-%Y").encode("utf-16"),
    "mac.csv": lambda: saved(lineterminator="\r").replace("ö", "o\u0308"),
    "t.xlsx": lambda: workbook(people=CLINIC),
    "t.parquet": CLINIC.to_parquet,
    "t.jsonl": lambda: CLINIC.to_json(orient="records", lines=True, date_format="iso"),
}


@pytest.mark.parametrize("name", [*FORMS, "DataFrame"])
def test_every_form_gives_the_same_table(name):
    table = read(FORMS[name](), name) if name in FORMS else load_table(CLINIC)
    assert (table.roles, table.label, table.people) == (ROLES, "label", (4, 3))
    expected = CLINIC.astype({"visit": "M8[us]"} | dict.fromkeys(CLINIC.columns[::2], "category"))
    pd.testing.assert_frame_equal(table.frame, expected)
    assert says(table, "Found 4 missing cells, in 'town', 'wage'")


def test_a_windows_code_page_keeps_values_apart_and_is_named():
    table = read(saved().encode("cp1252"))
    assert table.frame["town"].nunique() == 3
    assert says(table, "since the file is not Unicode. Save it as CSV UTF-8")


@pytest.mark.parametrize(
    ("name", "shape", "roles", "label"),
    [
        ("one_big_column.csv", (300, 3), "number number category", None),
        ("mostly_text.csv", (300, 1), "category category category category", None),
        ("all_text.csv", (40, 5), "category category category", "label"),
        ("missing_cells.csv", (40, 3), "number number number category", "label"),
        ("code_column.csv", (40, 2), "number category number", None),
        ("repeated_people.csv", (300, 3), "person number number number", None),
        ("unnamed_id_with_repeat.csv", (300, 5), "id number number number category", "column 5"),
        ("date_serial.csv", (300, 2), "date number number", None),
        ("header_1_to_n.csv", (40, 3), "number category number number", None),
        ("counts_line.csv", (40, 5), "number number number number category", "column 5"),
        ("outcome_as_feature.csv", (40, 3), "number number category", "Outcome"),
        ("table.xlsx", (40, 2), "number number category", "label"),
        ("table.parquet", (40, 2), "number number category", "label"),
        ("table.jsonl", (40, 2), "number number category", "label"),
    ],
)
def test_samples(name, shape, roles, label):
    records = load_records(SAMPLES / name)
    assert records.values.shape == shape
    assert np.isfinite(records.values).all()
    assert (list(records.table.roles.values()), records.table.label) == (roles.split(), label)


def test_gaps_stay_in_the_table_and_take_the_median_in_the_features():
    records = load_records(SAMPLES / "missing_cells.csv")
    expected = pd.read_csv(SAMPLES / "missing_cells.csv", na_values="?").iloc[:, :3].astype(float)
    pd.testing.assert_frame_equal(records.table.frame.iloc[:, :3], expected)
    filled = expected.fillna(expected.quantile(0.5, interpolation="lower"))
    np.testing.assert_array_equal(records.values, filled)
    assert says(records, "Found 3 missing cells")
    assert says(records, "Warning: in the features, 3 missing cells took the median")


def test_categories_alone_are_one_hot():
    records = load_records(SAMPLES / "all_text.csv")
    expected = pd.get_dummies(pd.read_csv(SAMPLES / "all_text.csv").iloc[:, :2])
    np.testing.assert_array_equal(records.values, expected)
    assert records.left_out == ()


def test_rows_a_person():
    table = load_table(SAMPLES / "repeated_people.csv")
    assert (table.person_column, table.people) == ("subject#", (30, 10))
    assert says(table, "30 people with up to 10 rows each")
    assert not says(table.with_roles({"subject#": "id"}), "people")
    assert column("patient_id", ["a", "a", "", "", "", "b"]).people == (5, 2)


def test_a_guess_reaches_the_features_only_once_it_is_taken_up():
    records = load_records(SAMPLES / "unnamed_id_with_repeat.csv")
    assert records.labels is None
    assert says(records, "column 1 has a different whole number in nearly every row")
    taken = records_of(records.table)
    assert (taken.values.shape, taken.left_out) == ((300, 3), ("1",))
    np.testing.assert_array_equal(taken.labels, records.values[:, 4])


@pytest.mark.parametrize("name", ["customer", "timestamp"])
def test_the_only_numbers_stay_features_whatever_their_name(name):
    numbers = [20_000 + i * i for i in range(12)]
    text = f"{name},label\n" + "".join(f"{each},a\n" for each in numbers)
    records = read_records([("t.csv", text.encode())])
    assert records.values.ravel().tolist() == numbers
    assert says(records, f"Warning: kept column '{name}'")


def test_the_label_can_be_changed():
    table = load_table(SAMPLES / "outcome_as_feature.csv")
    assert records_of(table.with_label("outcome")).values.shape == (40, 2)
    assert records_of(table.with_label(None)).labels is None
    assert table.with_roles({"Outcome": "ignored"}).label is None
    with pytest.raises(ValueError, match="must be a number or a category"):
        load_table(CLINIC).with_label("visit")


def test_a_missing_label_is_a_class_of_its_own():
    records = read_records([("t.csv", b"a,label\n" + b"1.5,0\n2.5,\n3.5,1\n" * 2)])
    assert records.labels.tolist() == ["0", "(missing)", "1"] * 2


@pytest.mark.parametrize(
    ("name", "cells", "role"),
    [
        ("zip", [10115, 20095, 80331] * 2, "category"),
        ("area", ["01067", "10115", "20095"] * 2, "category"),
        ("doors", [2, 3, 4, "5more"] * 2, "category"),
        ("age", [*range(30, 60), "about 40"], "ignored"),
        ("level", [1.5, 2.5, "<0.5"] * 2, "ignored"),
        ("member", [0, 1] * 4, "category"),
        ("patient_age", [*range(20, 50), 20], "number"),
        ("hospital_id", [1, 2, 7] * 2, "id"),
        ("email", [f"{i}@example.org" for i in range(60)], "id"),
        ("share", ["5%", "7.5%", "12%"] * 2, "number"),
        ("price", ["$5", "€7", "$12"] * 2, "category"),
        ("date", ["45,000.5", "45,100.5", "45,300.5"] * 2, "number"),
        ("sales_to_date", [45000, 45100, 45300] * 2, "number"),
        ("seen", ["01/02/2024", "03/04/2024"] * 3, "ignored"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_proposed_roles(name, cells, role):
    assert column(name, cells).roles[name] == role


@pytest.mark.parametrize(
    "cell", ["45323", "20240201", "1706745600", "01.02.2024", "Feb 1, 2024", "2024-02-01T01:00+01"]
)
def test_ways_to_write_a_date(cell):
    assert column("date", [cell, ""] * 3).frame["date"][0] == pd.Timestamp("2024-02-01")


def test_a_date_that_reads_in_two_ways_is_named_and_not_guessed():
    table = column("seen", ["01/02/2024", "03/04/2024"] * 3)
    assert says(table, "line 2, column 'seen' has '01/02/2024', which could have its day or its")
    with pytest.raises(ValueError, match="its day or its month first"):
        table.with_roles({"seen": "date"})


@pytest.mark.parametrize("other", ["MALE", "male.", "ｍａｌｅ"])
def test_two_spellings_of_a_value_get_a_warning(other):
    assert says(column("sex", ["male", "female", other] * 2), f"both 'male' and '{other}'")
    assert not says(column("town", ["Köln", "Ko\u0308ln", "NA", "na"] * 2), "both")


def test_commas_before_spaces_part_the_cells():
    table = read("39, Private, 13,\n50, State, 9,\n" * 3)
    assert table.frame["column 2"].tolist() == ["Private", "State"] * 3


def test_none_is_missing_only_among_numbers():
    assert column("pain", ["None", "mild", "?"] * 2).frame["pain"].count() == 4
    assert column("dose", ["None", "1", "2", "4"] * 2).frame["dose"].count() == 6


def test_a_role_can_be_changed_back_without_loss():
    table = column("area", ["01067", "10115", "", "20095"] * 2)
    as_number = table.with_roles({"area": "number"})
    assert as_number.frame["area"][0] == 1067
    assert as_number.reasons["area"] == "your choice"
    pd.testing.assert_frame_equal(as_number.with_roles({"2": "category"}).frame, table.frame)
    assert table.frame["area"][0] == "01067"
    moved = load_table(CLINIC, roles={"town": "person"})
    assert (moved.person_column, moved.roles["patient_id"]) == ("town", "id")


@pytest.mark.parametrize(
    ("roles", "cause"),
    [
        ({"town": "number"}, "row 1, column 'town' has 'Köln', not a finite number"),
        ({"town": "date"}, "cannot have the role 'date'"),
        ({"town": "text"}, "must be one of number, category"),
        ({"city": "id"}, "no column 'city'"),
        ({"town": "person", "wage": "person"}, "Only one column"),
    ],
)
def test_a_role_that_does_not_fit_is_refused(roles, cause):
    with pytest.raises(ValueError, match=cause):
        load_table(CLINIC, roles=roles)


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        ("red;Type 1\nblue;Type 2\nred;Type 2\nblue;Type 1\n" * 3, ["column 1", "column 2"], 12),
        ("smoker,sex\n" + "smoker,m\nnever,f\n" * 6, ["smoker", "sex"], 12),
        ("Survey,,\nu,v,w\n" + "a,b,c\nd,e,f\n" * 3, ["u", "v", "w"], 6),
        ("name,age\nAda,\n" + "Bo,30\nCy,41\n" * 3, ["name", "age"], 7),
        ("a,b,c\n" + "1.5,NA,?\n" * 250 + "3,4,x\n", ["a", "b", "c"], 251),
        ("Ada,L 1.5 2.5\nBo,K 3.5 4.5\n" * 3, ["column 1", "column 2", "column 3"], 6),
        ("a,a,\n" + "1,2,3\n4,6,8\n" * 3, ["a", "a (2)", "column 3"], 6),
        ("a,b\n" + '1,"two\n\nlines"\n' * 6, ["a", "b"], 6),
    ],
)
def test_headers_and_first_records(text, names, rows):
    table = read(text)
    assert (list(table.frame), len(table)) == (names, rows)


def test_a_dataframe_keeps_its_categories_its_named_index_and_every_digit():
    values = np.random.default_rng(0).normal(size=6)
    frame = pd.DataFrame({0: values, "ward": pd.Categorical([3, 5, 9] * 2), "id": list("uvwxyz")})
    table = load_table(frame.set_index("id"))
    assert table.roles == {"id": "id", "0": "number", "ward": "category"}
    assert table.frame["0"].tolist() == values.tolist()


def test_sheets():
    content = workbook(cover=pd.DataFrame({"About": ["A study"]}), old=CLINIC[:8], new=CLINIC)
    table = read(content, "t.xlsx")
    assert (table.sheet, table.sheets, len(table)) == ("old", ("cover", "old", "new"), 8)
    assert says(table, "Warning: read only the sheet 'old'")
    assert len(read_records([("t.xlsx", content)], sheet="new").values) == 12
    with pytest.raises(ValueError, match=r"no sheet 'all'\. Its sheets are 'cover', 'old', 'new'"):
        read(content, "t.xlsx", sheet="all")


def far_apart():
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def long_cells():
    cells = pa.DictionaryArray.from_arrays(np.zeros(10_000, "i4"), ["x" * 1000])
    return parquet(pa.table({"a": cells}))


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("t.xlsx", far_apart, "too large|limit"),
        ("t.xls", lambda: b"words", "not a workbook"),
        ("t.parquet", lambda: parquet(pa.table({"a": pa.nulls(2_000_000)})), "1,000,000 records"),
        ("t.parquet", long_cells, "once decompressed"),
        ("t.jsonl", lambda: "\n".join(json.dumps({i: 1}) for i in range(2000)), "decompressed"),
        ("t.jsonl", lambda: '{"a": 1}\n[2]', "line 2 is not one JSON object"),
        ("t.sav", lambda: b"$FL2", "an SPSS file.*pandas.read_spss"),
        ("t.npy", lambda: b"", "not a table"),
    ],
)
def test_refusals_name_the_cause(name, make, cause, monkeypatch):
    monkeypatch.setattr(limits, "MAX_DECODED_BYTES", 2**20)
    with pytest.raises(ValueError, match=cause):
        read(make(), name)


def test_the_limit_on_columns(monkeypatch):
    monkeypatch.setattr(limits, "MAX_COLUMNS", 4)
    with pytest.raises(ValueError, match="limit of 4 columns"):
        read(saved())


def test_rows_keep_their_lines_from_one_batch_to_the_next(monkeypatch):
    monkeypatch.setattr(limits, "batch_rows", lambda _: 3)
    table = read("a,b\n" + "1.5,2\n\n\n\n\n# note, with, commas\n" * 6 + "x,3\n")
    assert table.frame["b"].tolist() == ["2"] * 6 + ["3"]
    assert says(table, "line 38, column 'a' has 'x'")


def test_pandas_is_not_loaded_until_a_mechanism_is_read():
    code = "import sys, dpscope.leakage.csv_table; sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_one_row_past_the_limit_is_refused_before_any_is_built(monkeypatch, suffix):
    def content(count):
        if suffix == "jsonl":
            return "".join(f'{{"a": {row}}}\n' for row in range(count)) + "\n\n"
        rows = "".join(f"{row},1\n" for row in range(count))
        return f"A title\na,b\n{rows}a,b\nTotal,9\n\nSource: a survey\n"

    monkeypatch.setattr("dpscope.records.limits.MAX_RECORDS", 500)
    assert len(read_table([(f"t.{suffix}", content(500).encode())])) == 500
    monkeypatch.delattr("dpscope.records.table_files.built")
    with pytest.raises(ValueError, match="limit of 500 records"):
        read_table([(f"t.{suffix}", content(501).encode())])
