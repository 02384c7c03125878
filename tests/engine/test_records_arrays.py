"""Records from .npy, .npz and IDX files."""

import gzip
import io
import pickle
import struct
import subprocess
import sys
import zipfile

import numpy as np
import pytest

from dpscope.records import limits, load_records, read_records

GENERATOR = np.random.default_rng(0)
COLOUR = GENERATOR.integers(0, 256, (10, 6, 7, 3), dtype=np.uint8)
GREY = COLOUR[..., 0]
LABELS = np.arange(10) % 3


def npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


def npz(**arrays):
    np.savez_compressed(buffer := io.BytesIO(), **arrays)
    return buffer.getvalue()


def idx(array):
    header = struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape)
    return header + array.astype(np.uint8).tobytes()


def claiming(shape):
    header = {"descr": "|u1", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(buffer := io.BytesIO(), header)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("saved", "expected"),
    [
        (COLOUR, COLOUR),
        (np.asfortranarray(COLOUR), COLOUR),
        (COLOUR.transpose(0, 3, 1, 2), COLOUR),
        (np.concatenate([COLOUR, COLOUR[..., :1]], axis=-1), COLOUR),
        (GREY[:, None], GREY),
        (GREY[..., None], GREY),
        (GREY.astype(np.int64), GREY),
        (GREY > 127, (GREY > 127).astype(np.uint8) * 255),
        ((GREY.astype(np.uint16) * 257).astype(">u2"), GREY / np.float32(255)),
        (GREY / 255, GREY / 255),
        (GREY[:, 0] / 7, GREY[:, 0] / 7),
        (np.column_stack([np.arange(10), GREY[:, 0] / 7]), GREY[:, 0] / 7),
    ],
)
def test_layouts(saved, expected):
    records = read_records([("A.NPY", npy(saved))])
    np.testing.assert_array_equal(records.values, expected, strict=True)
    assert records.are_images == (expected.ndim > 2)
    assert records.labels is None


def test_float_images_outside_the_unit_range_are_kept_with_a_warning():
    records = read_records([("a.npy", npy(GREY * 1.0))])
    np.testing.assert_array_equal(records.values, GREY)
    assert any(note.startswith("Warning: the pixels run") for note in records.notes)


@pytest.mark.parametrize(
    "arrays",
    [
        {"images": GREY, "labels": LABELS, "classes": np.array(["a", "b", "c"])},
        {"X": GREY, "Y": np.eye(3)[LABELS]},
        {"data": GREY, "target": LABELS * 1.0, "target_names": np.array(["a", "b", "c"])},
        {"arr_0": GREY, "arr_1": LABELS},
        {"x_test": GREY[7:], "y_test": LABELS[7:], "x_train": GREY[:7], "y_train": LABELS[:7]},
        {
            f"{split}_{role}": array[part]
            for split, part in {"test": slice(8, 10), "val": slice(6, 8), "train": slice(6)}.items()
            for role, array in {"images": GREY, "labels": LABELS[:, None]}.items()
        },
    ],
    ids=lambda arrays: next(iter(arrays)),
)
def test_npz_conventions(arrays):
    records = read_records([("data.npz", npz(**arrays))])
    np.testing.assert_array_equal(records.values, GREY, strict=True)
    np.testing.assert_array_equal(records.labels, LABELS, strict=True)


def test_an_npz_in_a_zip(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("set/a.npz", npz(images=GREY, labels=LABELS))
        archive.writestr("set/README.txt", "Hello")
    np.testing.assert_array_equal(load_records(tmp_path / "a.zip").values, GREY)


def test_idx_from_a_file_a_folder_and_an_upload(tmp_path):
    files = {
        "train-images-idx3-ubyte.gz": gzip.compress(idx(GREY)),
        "train-images.idx3-ubyte": idx(GREY),
        "train-labels-idx1-ubyte.gz": gzip.compress(idx(LABELS)),
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    for records in (
        load_records(tmp_path / "train-images-idx3-ubyte.gz"),
        load_records(tmp_path),
        read_records(list(files.items())),
    ):
        np.testing.assert_array_equal(records.values, GREY, strict=True)
        np.testing.assert_array_equal(records.labels, LABELS, strict=True)


REFUSED = [
    ("a.npy", npy(np.array([{}] * 10)), "pickle"),
    ("a.npy", pickle.dumps(GREY), "pickle"),
    ("a.npz", pickle.dumps(GREY), "pickle"),
    ("a.npz", npz(images=GREY, labels=np.array([{}] * 10)), "pickle"),
    ("a.pkl", pickle.dumps(GREY), "pickle"),
    ("a.npy", npy(np.where(GREY[0, 0, 0] == GREY, np.nan, 0.5)), r"\[0, 0, 0\] is NaN"),
    ("a.npy", npy(GREY)[:-1], "cut short"),
    ("a.npy", b"", "not a .npy file"),
    ("a.npy", npy(np.zeros((10, 3, 8, 3))), "channels first or last"),
    ("a.npy", npy(np.zeros((32, 32, 3))), "one colour image"),
    ("a.npy", npy(GREY.astype(int) - 100), "neither 8-bit nor 16-bit"),
    ("a.npy", npy(GREY * 1j), "real numbers"),
    ("a.npy", npy(GREY[:5]), "at least 6"),
    ("a.npy", claiming((10**6, 10**3, 10**3)), "limit of 1 GiB"),
    ("a.npy", claiming((10**6 + 1, 2)), "limit of 1,000,000 records"),
    ("a.npz", npz(images=GREY)[:-30], "corrupt"),
    ("a.npz", npz(images=GREY, labels=LABELS[:9]), "9 labels for 10 records"),
    ("a.npz", npz(first=GREY, second=GREY), "could be any of"),
    ("a.idx", struct.pack(">HBB3I", 0, 8, 3, 1000, 10**5, 10**5), "limit of 1 GiB"),
    ("a.idx.gz", gzip.compress(idx(GREY) + bytes(10**6)), "too long"),
    ("a.idx", b"<html>", "not an IDX file"),
    ("a-idx1-ubyte", idx(LABELS), "labels but no array of records"),
    ("a.xlsx", b"PK", "CSV or TSV"),
]


@pytest.mark.parametrize(("name", "content", "cause"), REFUSED, ids=[case[2] for case in REFUSED])
def test_refusals_name_the_file_and_the_cause(name, content, cause):
    with pytest.raises(ValueError, match=f"'{name}.*{cause}"):
        read_records([(name, content)])


def test_limits_on_input_and_on_decompressed_size(monkeypatch):
    upload = [("a.npz", npz(images=np.zeros((100, 28, 28))))]
    monkeypatch.setattr(limits, "MAX_DECODED_BYTES", 10**5)
    with pytest.raises(ValueError, match="decompressed"):
        read_records(upload)
    monkeypatch.setattr(limits, "MAX_INPUT_BYTES", 100)
    with pytest.raises(ValueError, match=r"it has [\d,]+ bytes, past the limit"):
        read_records(upload)


def test_nothing_to_read(tmp_path):
    with pytest.raises(ValueError, match="no such file or folder"):
        load_records(tmp_path / "missing.npy")
    with pytest.raises(ValueError, match="found no files"):
        load_records(tmp_path)


def test_importing_loads_no_heavy_library():
    check = "import sys, dpscope.records; assert not {'PIL', 'pandas', 'torch'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
