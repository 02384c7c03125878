import itertools
import math

import numpy as np
import pytest

from dpscope.leakage.csv_table import read_channel, read_shapes, write_channel

TABLE = [[0.9, 0.1], [0.25, 0.75], [0.125, 0.875], [0, 1]]
PLAIN = "0.9,0.1\n0.25,0.75\n0.125,0.875\n0,1\n"
GERMAN = PLAIN.replace(",", ";").replace(".", ",")


def labelled(*labels, header=""):
    rows = zip(labels, PLAIN.splitlines(), strict=True)
    return header + "".join(f"{label},{row}\n" for label, row in rows)


FORMS = {
    "plain": PLAIN,
    "mark and CRLF": PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16 with tabs": PLAIN.replace(",", "\t").encode("utf-16"),
    "decimal commas": "sep=;\n" + GERMAN,
    "Windows-1252": ("nein;größer\n" + GERMAN).encode("cp1252"),
    "quoted commas": '"0,9","0,1"\n"0,25","0,75"\n"0,125","0,875"\n0,1',
    "typed": "  .9   .1\n1/4  3/4\n1/8 7/8\n0 1",
    "percentages": "90,0%;10,0%\n25,0%;75,0%\n12,5 %;87,5 %\n0,0%;100,0%",
    "bare percentages": "90,10\n25,75\n12.5,87.5\n0,100",
    "header": "no,yes\n" + PLAIN,
    "numbered header": "0,1\n" + PLAIN,
    "truth values on top": "TRUE,FALSE\n" + PLAIN,
    "truth values last": "0,1,TRUE,TRUE\n.9,.1,FALSE,FALSE\n1/4,3/4,FALSE,TRUE\n1/8,7/8,TRUE,FALSE",
    "fence and units": "```\n" + labelled(*"abcd", header="d,no,yes\n-,-,-\n") + "```",
    "pandas": labelled(0, 1, 2, 3, header=",0,1\n"),
    "R": labelled('"1"', '"2"', '"3"', '"4"', header='"no","yes"\n'),
    "names": labelled("none", "second", "first", "both", header="dataset,0,1\n"),
    "zeros dropped": labelled(0, 1, 10, 11, header="x,-1,1\n"),
    "a column a record": labelled("0,0", "0,1", "1,0", "1,1", header="a,b,no,yes\n"),
    "sorted otherwise": "00,0.9,0.1\n10,0.125,0.875\n01,0.25,0.75\n11,0,1",
    "labels last": "no,yes,dataset\n0,1,11\n0.9,0.1,00\n0.25,0.75,01\n0.125,0.875,10",
    "remarks": "no,yes,note\n" + PLAIN.replace("0.75", "0.75,checked"),
    "footnotes": labelled("00", "01", "10", "11") + "Source: a survey,,\n\nDraft,,",
    "margins": ",,,\n" + "".join(f",{row},,\n" for row in PLAIN.splitlines()) + ",,,\n\n",
    "title and totals": "My table\n\nno,yes,Total\n"
    + PLAIN.replace("\n", ",1\n")
    + "Total,1,3\nEnd",
}


@pytest.mark.parametrize("content", FORMS.values(), ids=FORMS)
def test_forms_of_one_table(content):
    table = read_channel(content)
    assert table.channel == pytest.approx(np.array(TABLE), abs=1e-15)
    assert table.record_sizes == (2, 2)
    assert not any("Rescaled" in note for note in table.notes)


def test_a_table_of_zeros_and_ones_has_no_header_or_labels():
    assert read_channel("0,1\n1,0\n1,0\n0,1").channel.tolist() == [[0, 1], [1, 0], [1, 0], [0, 1]]


def test_whole_percentages_that_count_up_are_no_header():
    table = read_channel("18,19,20,21,22\n" + "20,20,20,20,20\n" * 3)
    assert table.channel[0] == pytest.approx([0.18, 0.19, 0.2, 0.21, 0.22])


def test_rounded_rows_are_rescaled_with_a_note():
    table = read_channel("a,b,c\n0.333,0.333,0.333\n0.67,0.17,0.17")
    assert table.channel == pytest.approx(np.array([[1 / 3] * 3, np.array([67, 17, 17]) / 101]))
    assert table.outputs == ("a", "b", "c")
    assert any("Rescaled 2 rows" in note and "row 2, at 1.01" in note for note in table.notes)


@pytest.mark.parametrize(
    ("labels", "is_certain"),
    [
        (("No,no", "no,yes", "yes,no", "Yes,Yes"), True),
        (("FALSE,FALSE", "FALSE,TRUE", "TRUE,FALSE", "TRUE,TRUE"), True),
        (("1,1", "1,2", "2,1", "2,2"), True),
        (("0,no", "0,yes", "1,no", "1,yes"), True),
        (("x1=0 x2=0", "x1=0 x2=1", "x1=1 x2=0", "x1=1 x2=1"), True),
        (("00,even", "01,odd", "10,odd", "11,even"), True),
        (("4,0,0", "3,0,1", "2,1,0", "1,1,1"), True),
        (("no/no", "no/yes", "yes/no", "yes/yes"), False),
        (("HH", "HT", "TH", "TT"), False),
        (("1", "2", "3", "4"), False),
    ],
    ids=str,
)
def test_labels_set_the_order_however_the_rows_are_shuffled(labels, is_certain):
    for rows in itertools.permutations(labelled(*labels).splitlines()):
        readings = read_shapes("\n".join(rows))
        assert readings.tables[2, 2].channel.tolist() == TABLE
        assert readings.is_certain == is_certain


@pytest.mark.parametrize(
    ("content", "shapes"),
    [
        (PLAIN, {(4,), (2, 2)}),
        (labelled(10, 20, 30, 40), {(4,), (2, 2)}),
        ("0.5,0.5\n" * 3, {(3,)}),
        ("0.5,0.5\n" * 6, {(6,), (2, 3), (3, 2)}),
        ("answer,1,0\nYes,0.9,0.1\nNo,0.1,0.9", {(3,), (2,)}),
        ("0,1\n1,0\n0.5,0.5", {(3,), (2,)}),
        ("x=0,0,1\nx=1,1,0\nx=2,1,0\nx=3,1,0", {(4,), (2, 2)}),
    ],
)
def test_a_shape_that_the_table_leaves_open_is_not_certain(content, shapes):
    readings = read_shapes(content)
    assert (set(readings.tables), readings.is_certain) == (shapes, False)


def test_an_assumed_shape_comes_with_a_warning():
    assert read_channel(PLAIN).notes[-1].startswith("Warning: took it for 2 records of 2 values")
    assert "Warning" not in str(read_channel(PLAIN, record_sizes=[2, 2]).notes)
    answers = "true,A,B,C,D\nA,1,0,0,0\nB,0,1,0,0\nC,0,0,1,0\nD,0,0,0,1"
    assert read_channel(answers).record_sizes == (4,)


def test_given_sizes_may_join_labelled_records_but_not_cut_across_them():
    content = write_channel(np.eye(6), record_sizes=(2, 3))
    assert read_channel(content, record_sizes=[6]).record_sizes == (6,)
    with pytest.raises(ValueError, match="record_sizes that fit"):
        read_channel(content, record_sizes=[3, 2])


def test_other_record_sizes_can_be_given():
    assert read_channel("1,0\n0,1\n1,0", record_sizes=[3]).record_sizes == (3,)


@pytest.mark.parametrize(
    ("sizes", "outputs"), [((2,), 1), ((2, 2, 2), 4), ((3, 3), 2), ((4, 2), 3), ((2,) * 8, 64)]
)
def test_what_is_written_reads_back(sizes, outputs):
    channel = np.random.default_rng(0).dirichlet(np.full(outputs, 0.1), math.prod(sizes))
    table = read_channel(write_channel(channel, record_sizes=sizes).encode())
    assert table.record_sizes == sizes
    np.testing.assert_allclose(table.channel, channel, rtol=1e-14)
    assert not any("Rescaled" in note for note in table.notes)


REFUSALS = [
    ("no,yes\n0.9,0.1\n0.5,0.4", r"row 2 \(line 3\) sums to 0.9, not 1"),
    ("0.333,0.333,0.331\n0.2,0.3,0.5", r"row 1 \(line 1\) sums to 0.997"),
    ("90,10\n0.5,0.5\n20,80\n30,70", r"row 2 \(line 2\) sums to 1, not 100"),
    ("0.9,0.1\n-0.2,1.2", r"row 2 \(line 2\) has '-0.2', not a probability"),
    ("0.9,0.1\nnan,1", "row 2 .* 'nan'"),
    ("0.9,0.1\n1e999,-1e999", "row 2 .* '1e999'"),
    ("0.9,0.1\n1/0,1", "row 2 .* '1/0'"),
    ("0.9,0.1\n03-Jan,0.67", "row 2 .* '03-Jan'"),
    (PLAIN.replace("0.25,0.75", "1"), "row 2 .* has 1 value, but row 1 has 2"),
    (PLAIN.replace("0.9,0.1", "0.8,0.1,0.1"), "row 1 .* has 3 values, but row 2 has 2"),
    ("1,\n,1", "row 1 .* an empty cell"),
    (PLAIN + "0.5,0.5", r"5 rows. Pass record_sizes that fit, such as \(5,\)"),
    ("0.5,0.5\n" * 11, "11 rows of probabilities, from line 1 to line 11"),
    ("x=0,,\nx=1,1,0\nx=2,0.5,0.5", "line 1 has 'x=0' but no probabilities"),
    ("d,a,b\nYes,,\nNo,1,0\nMaybe,0.5,0.5", "line 2 has 'Yes' but no"),
    ("Yes,1,0\nNo,0.5,0.5\nNot sure", "line 3 has 'Not sure' but no"),
    ("x=0,1,0\nx=1,0.5,0.5\n\nx=2,,", "line 4 has 'x=2' but no"),
    ("1,0\n0.5,0.5\nNA,NA\nNA,NA", "line 3 has 'NA' but no"),
    ("1,0\n0.5,0.5\ntbd,tbd", "line 3 has 'tbd' but no"),
    ("#DIV/0!,#DIV/0!\n1,0\n0.5,0.5", "line 1 has '#DIV/0!'"),
    ("00,1,0\n01,0.5,0.5\n10,1,0", "no row for the dataset '1 1'"),
    ("no,no,1,0\nno,yes,1,0\nyes,yes,1,0", "no row for the dataset 'yes no'"),
    (labelled("no,no", "no,yes", "yes,no", "No,yes"), r"\(line 4\) repeats the label"),
    (labelled("0,0,0", "0,1,1", "1,0,1", "1,1,0"), "remove labels that are not records"),
    ("90,20\n10,80", "datasets run across the top"),
    ("0.5,0.5", "1 row of"),
    (labelled("00", "01", "01", "11"), "row 3 .* repeats the label '01' of row 2"),
    ("1,0.5,0.5\n1,0.2,0.8", "row 2 .* repeats the label"),
    ("0,1,2\n0.2,0.3,0.5", "1 row of probabilities, from line 2"),
    ("", "it is empty"),
    ("no,yes", "it has no numbers"),
    (b"PK\x03\x04", "Save it as CSV"),
    ("0.5,0.5\n" * 512, "limit of 256 rows"),
    (("0.0," * 64 + "1\n") * 2, "65 outputs, past the limit of 64"),
    ("0.01," * 100, "limit of 64 outputs"),
    ("0" * 2**21, "limit of 1 MiB"),
    (None, "content must be bytes or text"),
]


@pytest.mark.parametrize(("content", "message"), REFUSALS, ids=[text for _, text in REFUSALS])
def test_refusals(content, message):
    with pytest.raises(ValueError, match=message):
        read_channel(content)


@pytest.mark.parametrize(
    "header",
    ["0,1,2", "dataset,0,1", ",0,1,2\n\n", "My table\nx;-1;1", "dataset,output 0,output 1"],
)
def test_a_header_alone_is_named_as_the_fault(header):
    with pytest.raises(ValueError, match="only a header"):
        read_channel(header)
