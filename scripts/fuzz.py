"""Feed the parsers mutations of valid input, and print each different fault.

python -m scripts.fuzz [TARGET] [--seconds N] [--seed S]

A parser may accept an input, or refuse it with a `ValueError` of a few readable sentences. What it
accepts must come back from being written, and must draw. Anything else is a fault, as is a warning.
A seed always gives the same inputs, so `case(target, seed, index)` makes a reported one again.
"""

import argparse
import contextlib
import functools
import gzip
import io
import itertools
import json
import math
import re
import struct
import sys
import time
import traceback
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random
from typing import Any
from unittest import mock
from urllib.parse import parse_qsl, urlencode

import numpy as np
from PIL import Image

import dpscope
from dpscope.leakage.csv_table import read_channel, write_channel
from dpscope.parameters import Choice, Parameter
from dpscope.reconstruction.profile import parse_profile, profile_text
from dpscope.records import read_records
from dpscope.records.messages import RefusalError
from dpscope_dashboard.course import LESSONS, Place
from dpscope_dashboard.data import data_of
from dpscope_dashboard.desk import Desk, Upload
from dpscope_dashboard.jobs import Pool
from dpscope_dashboard.link import read_link, write_link
from dpscope_dashboard.live import routes
from dpscope_dashboard.live.controls import INPUTS
from dpscope_dashboard.live.frame import draw
from dpscope_dashboard.scenario import Scenario
from dpscope_dashboard.scenario_file import open_scenario, scenario_text
from dpscope_dashboard.settings import SETTINGS
from dpscope_dashboard.views import VIEWS

SAMPLES = Path(__file__).parents[1] / "tests" / "samples"
MAX_MESSAGE = 1000
MAX_SECONDS = 20
MAX_MEMORY = 3 * 2**30
"""Of the whole process, with its libraries."""

NUMBERS = [0, -0.0, 1, -1, 2, 0.5, 100, 1e-12, 1e6, 1e12, 2**63, 10**400, 1 - 1e-16, 5e-324]
NUMBERS += [1e-300, 1e300, 1.7e308, math.inf, -math.inf, math.nan]
WORDS = [
    *map(str, NUMBERS),
    *("", " ", "-", "#", "# a", "x", "y", "id", "label", "Total", "dataset", "True", "n/a", "run"),
    *("1e999", "1e-999", "1_0", "1,234", "1.234", "(5)", "5-", "50%", "1/3", "1/0", "1e308/1e-9"),
    *("²", "٣", "１", "İ", "é", "\0", "\ud800", "\u2028", "\x1c", "%", "%ff", "{}", '"', "\\"),
    *("9" * 5000, "a" * 3000, "é" * 80, "😀" * 80, "0" * 70),
]
MARKS = [*",;:~&=|\t\r\n\"'()[]{}", "\r\n", "\ufeff"]
VALUES = [*NUMBERS, *WORDS, None, True, [], {}, [[]], [None], {"a": 1}, ["Warning: " + "a" * 3000]]
ENDS = {
    **dict.fromkeys(("peak", "rate", "scale"), (1e-300, 1e300)),
    **dict.fromkeys(("sample_size", "dimension"), (1, 10**12)),
    **dict.fromkeys(("entropy", "estimate"), (0, 5e-324, 100)),
    "variance": (0, 5e-324, 1e-300, 1e300),
    "confidence": (5e-324, 0.999999),
    "size": (1, 10**6),
    "dither": (1e-12, 1e6),
}
DTYPES = [
    "u1",
    "u1",
    "?",
    "i1",
    ">u2",
    "i8",
    "u8",
    "f2",
    "f4",
    ">f8",
    "g",
    "c8",
    "S2",
    "U1",
    "M8[s]",
]
ODD_DTYPES = [
    "S0",
    "U0",
    "V0",
    "V4",
    "O",
    "2u1",
    "u1,u1",
    "a1",
    "T",
    (),
    [("a" * 3000, "u1")],
    [()],
]
LITERALS = ["8L", "'\\d'", "1if 1else 1", "-" * 3000 + "1", "1+" * 3000 + "1", "0x" + "f" * 5000]


class FaultError(Exception):
    """A parser broke a promise without raising anything itself."""


def require(holds: object, fault: str) -> None:
    if not holds:
        raise FaultError(fault)


# Mutations


def encoded(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def damaged(random: Random, content: bytes) -> bytes:
    """Overwrite, insert, delete or repeat a few bytes, or cut the end off."""
    data = bytearray(content)
    for _ in range(random.choice((1, 1, 2, 5))):
        start = random.randint(0, random.choice((len(data), min(len(data), 128))))
        end = start + random.choice((1, 1, 2, 4, 32))
        match random.randrange(10):
            case 0 | 1 | 2:
                data[start : start + 1] = random.randbytes(1)
            case 3 | 4:
                data[start:end] = bytes([random.choice((0, 1, 127, 128, 255))]) * (end - start)
            case 5 | 6:
                data[start:start] = encoded(random.choice(random.choice((WORDS, MARKS))))
            case 7:
                del data[start:end]
            case 8:
                data[start:start] = data[start:end] * random.choice((1, 3, 300))
            case _:
                del data[start:]
    return bytes(data)


def sometimes_damaged(random: Random, content: bytes) -> bytes:
    return damaged(random, content) if random.random() < 0.25 else content


def reworded(random: Random, text: str) -> str:
    """Replace, drop or repeat one of the fields between separators."""
    fields = re.split(r"([,:~;\t\n()])", text)
    place = random.randrange(0, len(fields), 2)
    pair, other = fields[place : place + 2], random.choice(fields)
    edits = [[random.choice(WORDS), *pair[1:]]] * 4 + [[other, *pair[1:]], [], pair * 2]
    fields[place : place + 2] = random.choice(edits)
    return "".join(fields)


def regridded(random: Random, text: str) -> bytes:
    """Edit the cells, rows and columns of a table, and save it in some dialect."""
    rows = [line.split(",") for line in text.splitlines()]
    for _ in range(random.choice((1, 1, 2, 4))):
        row, word = random.choice(rows), random.choice(WORDS)
        column = random.randint(0, max(len(row) - 1, 0))
        match random.randrange(8):
            case 0 | 1:
                row[column : column + 1] = [word]
            case 2:
                del row[column:]
            case 3:
                rows.insert(random.randint(0, len(rows)), random.choice((row[:], [word])))
            case 4:
                rows = random.sample(rows, random.randint(1, len(rows)))
            case 5:
                rows = [each[:column] + each[column + 1 :] for each in rows]
            case 6:
                rows = [[*each[:column], word, *each[column:]] for each in rows]
            case _:
                for each in rows[random.randrange(2) :]:
                    each[column : column + 1] = [random.choice((word, random.choice(WORDS[:20])))]
    text = random.choice(("\n", "\r\n", "\r")).join(map(random.choice(",,,;\t| ").join, rows))
    text = text.replace(".", random.choice("....,"))
    encoding = random.choice(("utf-8",) * 5 + ("utf-8-sig", "utf-16", "utf-32-be"))
    return sometimes_damaged(random, text.encode(encoding, "surrogatepass"))


def edited(random: Random, node: Any) -> Any:
    """A copy of a JSON value with one part changed."""
    if isinstance(node, dict) and node and random.random() < 0.97:
        nested = [key for key in node if isinstance(node[key], dict | list)]
        key = random.choice(random.choice((nested or list(node), list(node))))
        if random.random() < 0.05:
            return {name: value for name, value in node.items() if name != key}
        return node | {key: edited(random, node[key])}
    if isinstance(node, list) and node and random.random() < 0.9:
        place = random.randrange(len(node))
        return [*node[:place], edited(random, node[place]), *node[place + 1 :]]
    if isinstance(node, int | float) and random.random() < 0.8:
        return random.choice(NUMBERS)
    if isinstance(node, str) and random.random() < 0.7:
        return reworded(random, node)
    return random.choice(VALUES)


def edited_json(random: Random, document: Any) -> bytes:
    for _ in range(random.choice((1, 1, 2, 4))):
        document = edited(random, document)
    return sometimes_damaged(random, json.dumps(document).encode())


def setting_text(random: Random, rule: Any, text: str) -> str:
    """Mostly a valid value, and then often one at an end of its range."""
    if isinstance(rule, Choice) and random.random() < 0.9:
        return random.choice(list(rule.options))
    if isinstance(rule, Parameter) and random.random() < 0.8:
        low, high = max(rule.low, 1e-300), min(rule.high, 1e300)
        inside = math.exp(random.uniform(math.log(max(low, 1e-9)), math.log(high)))
        ends = [0, low, high, math.nextafter(rule.low, high), math.nextafter(high, 0)]
        return str(random.choice([*ends, *[round(inside) if rule.whole else inside] * 3]))
    if rule is SETTINGS["lesson"]:
        text = str(Place.parse(random.choice(list(LESSONS))))
    return reworded(random, text) if random.random() < 0.8 else text


def zipped(random: Random, files: list[tuple[str, bytes]]) -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in dict(files).items():
            member = zipfile.ZipInfo(name.encode(errors="replace").decode())
            archive.writestr(member, content, random.choice((0, zipfile.ZIP_DEFLATED)))
    return sometimes_damaged(random, buffer.getvalue())


def packed(random: Random, files: list[tuple[str, bytes]]) -> list[tuple[str, bytes]]:
    """The files as an upload: now and then renamed, gzipped, or in a zip or two."""
    (name, content), *rest = files
    if random.random() < 0.1:
        name = random.choice(WORDS) + random.choice(("", "/")) + name
    if random.random() < 0.1:
        content = sometimes_damaged(random, gzip.compress(content, mtime=0))
    files = [(name, content), *rest]
    return packed(random, [("all.zip", zipped(random, files))]) if random.random() < 0.2 else files


# Inputs


@functools.cache
def samples(kind: str) -> list[str]:
    return [path.read_text("utf-8").strip() for path in sorted(SAMPLES.glob(f"{kind}-v*"))]


def link(random: Random) -> str:
    values = dict(parse_qsl(random.choice([*samples("link"), ""]), keep_blank_values=True))
    opening = dict(parse_qsl(write_link(Scenario()), keep_blank_values=True))
    tabs = [name for name in SETTINGS if name.endswith("_tab")]
    for name in random.sample(list(SETTINGS), random.choice((1, 2, 4))) + random.sample(tabs, 3):
        values[name] = setting_text(random, SETTINGS[name], values.get(name, opening[name]))
    query = encoded(urlencode(values, safe=":,", errors="surrogatepass"))
    return sometimes_damaged(random, query).decode(errors="surrogateescape")


def scenario_file(random: Random) -> bytes:
    profile, desk = parse_profile(random.choice(samples("profile")).encode()), Desk()
    desk.upload = Upload.of("birds", profile, name="own-0123456789ab", notes=["Warning: few."])
    own = scenario_text(Scenario(profile=desk.upload.name, space=profile.space, desk=desk), profile)
    return edited_json(random, json.loads(random.choice([*samples("scenario"), own, own])))


def profile_file(random: Random) -> bytes:
    document = json.loads(random.choice(samples("profile")))
    for name in sorted(document.keys() & {"pair_rows", "block_rows"}):
        document[name] = document[name][: random.choice((0, 1, 2, 99))]
    if random.random() < 0.3:  # Valid numbers, at the ends of their ranges together.
        for fields in (document, *document["pair_rows"], *document.get("block_rows", ())):
            for name in fields:
                if name in ENDS and random.random() < 0.5:
                    fields[name] = random.choice(ENDS[name])
        return json.dumps(document).encode()
    return edited_json(random, document)


def array_file(random: Random, name: str, shape: tuple[int, ...], kind: str) -> tuple[str, bytes]:
    values = np.random.default_rng(random.getrandbits(32)).integers(0, 9, shape).astype(float)
    if random.random() < 0.3:
        values.flat[:2] = np.array([1, -1]) * random.choice((1.7e308, 6e4, 0.5, 2.0**63, math.nan))
    if random.random() < 0.25:  # The header claims another shape.
        sides = (*shape, 0, 0, 1, 3, 2**31, 2**32 - 1)
        shape = tuple(random.choices(sides, k=random.choice((0, 1, 2, 3, 4, 5, 70, 255))))
    if kind == "idx":
        code, dtype = random.choice([(8, "u1"), (9, "i1"), (11, ">i2"), (13, ">f4"), (14, ">f8")])
        name, start = (
            f"{name}-ubyte",
            struct.pack(f">HBB{len(shape)}I", 0, code, len(shape), *shape),
        )
    else:
        dtype = random.choice(DTYPES)
        claimed = dtype if random.random() < 0.9 else random.choice(ODD_DTYPES)
        header = repr({"descr": claimed, "fortran_order": random.random() < 0.2, "shape": shape})
        if random.random() < 0.05:
            header = header.replace("(8", "(" + random.choice([*LITERALS, "True"]))
        text = encoded(reworded(random, header) if random.random() < 0.15 else header)
        name, start = f"{name}.npy", b"\x93NUMPY\1\0" + struct.pack("<H", len(text)) + text
    with np.errstate(all="ignore"):
        body = values.astype(dtype).tobytes()
    if random.random() < 0.1:
        body = random.randbytes(len(body))
    return name, sometimes_damaged(random, start + (body if math.prod(shape) else b""))


def array_files(random: Random) -> list[tuple[str, bytes]]:
    kind, files = random.choice(("idx", "npy", "npz")), []
    shape = random.choice([(8,), (8, 1), (8, 3), (8, 5, 5), (8, 2, 2, 3), (8, 4, 2, 2)])
    for split in random.choice([[""], [""], [""], ["train-", "test-"]]):
        files.append(array_file(random, f"{split}images", shape, kind))
        if random.random() < 0.5:
            files.append(array_file(random, f"{split}labels", random.choice([(8,), (8, 2)]), kind))
    return packed(random, [("data.npz", zipped(random, files))] if kind == "npz" else files)


def image_files(random: Random) -> list[tuple[str, bytes]]:
    def saved(mode: str, kind: str, **options: Any) -> bytes:
        image = Image.frombytes(mode, (4, 3), random.randbytes(48))
        image.save(buffer := io.BytesIO(), kind, **options)
        return buffer.getvalue()

    (exif := Image.Exif()).update({0x0112: random.randint(0, 9), 0x010F: "maker"})
    if random.random() < 0.4:
        first = damaged(random, saved(random.choice(("L", "RGB", "CMYK")), "JPEG", exif=exif))
    else:
        mode = random.choice(("1", "L", "LA", "P", "RGB", "RGBA", "I;16"))
        rest, chunks = saved(mode, "PNG", exif=exif)[8:], []
        while rest:
            size = int.from_bytes(rest[:4]) + 8
            chunks, rest = [*chunks, rest[4:size]], rest[size + 4 :]
        extra = random.choice((b"tRNS", b"PLTE", b"gAMA", b"iCCP", b"zTXt", b"acTL", b"fcTL"))
        chunks.insert(random.randint(1, len(chunks)), extra + random.randbytes(random.randrange(9)))
        place = random.randrange(len(chunks))
        chunks[place] = chunks[place][:4] + damaged(random, chunks[place][4:])
        first = b"\x89PNG\r\n\x1a\n" + b"".join(  # With true checksums, or little would be read.
            (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4) for chunk in chunks
        )
    others = [(f"{i % 2}/{i}.png", saved("L", "PNG")) for i in range(5)]
    return packed(random, [("1/first.png", first), *others])


def record_table(random: Random) -> tuple[list[tuple[str, bytes]], str | None]:
    header = random.choice(("id,a,b,label\n", ",0,1,2\n", "a,b,y\n", "Title\n# a,b,c,d\n", ""))
    body = "".join(f"{i},{i * 7 % 5}.25,{i * i},{random.choice('01a')}\n" for i in range(8))
    label = random.choice([None] * 6 + ["a", "1", random.choice(WORDS)])
    return packed(random, [("table.csv", regridded(random, header + body))]), label


def mechanism_table(random: Random) -> tuple[bytes, tuple[int, ...] | None]:
    tables = [
        write_channel([[0.9, 0.1], [0.25, 0.75], [0.5, 0.5], [0, 1]], record_sizes=(2, 2)),
        "0,1,2\n1/3,1/3,1/3\n0.33,0.33,0.33",
        "a,b,no,yes,Total\n0,0,90,10,100\n0,1,25,75,100\n1,0,0,100,100\n1,1,50,50,100",
        "0,50%,50%\n1,10%,90%\n2,1,0",
        "1,0\n0,1",
    ]
    return regridded(random, random.choice(tables)), random.choice([None] * 4 + [(2, 2), (3,)])


def request(random: Random) -> tuple[str, bytes]:
    """The name of a view or else "upload", and the body."""
    if random.random() < 0.4:
        files = random.choice([array_files(random), [("a.json", profile_file(random))]])
        manifest = [[name, len(content)] for name, content in files]
        line = (
            edited_json(random, manifest)
            if random.random() < 0.7
            else json.dumps(manifest).encode()
        )
        return "upload", line + b"\n" + b"".join(content for _, content in files)
    view = random.choice(list(VIEWS))
    rules = {**INPUTS, **{name: field.rule for name, field in VIEWS[view].fields.items()}}
    name = random.choice(list(rules))
    kind, name, value = random.choice(
        [
            ("text", name, setting_text(random, rules[name], "1")),
            ("slider", name, random.choice([*WORDS, *map(str, range(0, 200, 5))])),
            ("action", random.choice([*VIEWS[view].actions, name]), ""),
        ]
    )
    change = {"kind": kind, "name": name, "value": value}
    body = {"link": random.choice(("", link(random))), "change": change}
    return view, edited_json(random, body) if random.random() < 0.5 else json.dumps(body).encode()


# Checks


def check_message(message: str) -> None:
    message.encode()
    require(len(message) <= MAX_MESSAGE, f"a message of {len(message):,} characters: {message}")
    # Python's and NumPy's own messages have no full stop.
    require(message.endswith("."), f"a message that is no sentence: {message}")


def unless_refused(parse: Callable[[], Any], refusal: type[ValueError] = ValueError) -> Any:
    try:
        return parse()
    except refusal as error:
        check_message(str(error))
        return None


def check_frame(frame: Any, title: str = "") -> None:
    text = json.dumps(frame, allow_nan=False, ensure_ascii=False)
    text.encode()
    shown = re.search(r'"children": \["[^"]*\bnan\b[^"]*', text)
    if shown and "got " not in shown[0] and "nan" not in frame["link"] + title:  # Else it quotes.
        raise FaultError(f"NaN in {shown[0]}")


def check_scenario(random: Random, scenario: Scenario, views: list[str]) -> None:
    written = write_link(scenario)
    require(read_link(written) == (scenario, []), "the link does not come back")
    data = data_of(scenario)
    again = open_scenario("again", scenario_text(scenario, data.profile).encode(), Desk())
    require(
        (again, data_of(again).profile) == (scenario, data.profile), "the file does not come back"
    )
    for warning in data.warnings:
        require(len(warning) <= MAX_MESSAGE, "a long warning")
    check_frame(draw(VIEWS[random.choice(views)], written, None, scenario.desk), data.title)


def check_link(random: Random, query: str) -> bool:
    scenario, problems = read_link(query)
    for problem in problems:
        check_message(problem)
    if not problems:
        check_scenario(random, scenario, list(VIEWS))
    elif random.random() < 0.1:
        check_frame(draw(random.choice(list(VIEWS.values())), query))
    return not problems


def check_scenario_file(random: Random, content: bytes) -> bool:
    if scenario := unless_refused(lambda: open_scenario("a.json", content, Desk())):
        check_scenario(random, scenario, list(VIEWS))
    return bool(scenario)


def check_profile(random: Random, content: bytes) -> bool:
    if not (profile := unless_refused(lambda: parse_profile(content))):
        return False
    require(parse_profile(profile_text(profile).encode()) == profile, "it does not come back")
    for noise in (0, 1, 1e4):
        floor = dpscope.reconstruction_floor(dpscope.Gaussian(noise), profile)
        require(0 <= floor.relative_error <= 1 and not math.isnan(floor.psnr or 0), str(floor))
    (desk := Desk()).upload = Upload.of("a.json", profile)
    tab = random.choice(("floor", "floor", "attacks", "data"))
    own = Scenario(profile=desk.upload.name, space=profile.space, reconstruction_tab=tab, desk=desk)
    check_scenario(random, own, ["explore", "reconstruction", "reconstruction", "brief"])
    return True


def check_records(_: Random, files: list[tuple[str, bytes]], label: str | None = None) -> bool:
    records = unless_refused(lambda: read_records(files, label_column=label), RefusalError)
    if not records:
        return False
    for note in records.notes:
        check_message(note)
    require(records.values.size and np.isfinite(records.values).all(), "no finite values")
    labels = {} if records.labels is None else {"labels": records.labels}
    for each in labels.values():
        require(list(map(np.ndim, each.tolist())) == [0] * len(records.values), "odd labels")
    np.savez(buffer := io.BytesIO(), data=records.values, **labels)
    # An array as narrow as these could be read in two ways, and is refused.
    if not {1, 3, 4}.intersection(records.values.shape[1:3]) or not records.are_images:
        again = read_records([("again.npz", buffer.getvalue())])
        require(np.array_equal(again.values, records.values), "the values do not come back")
        require(np.array_equal(again.labels, records.labels), "the labels do not come back")
    return True


def check_mechanism(_: Random, given: tuple[bytes, tuple[int, ...] | None]) -> bool:
    table = unless_refused(lambda: read_channel(given[0], record_sizes=given[1]), RefusalError)
    if not table:
        return False
    for note in table.notes:
        check_message(note)
    "".join(table.outputs).encode()
    require(len(table.outputs) == table.channel.shape[1], "the outputs do not match the columns")
    sizes = table.record_sizes
    again = read_channel(write_channel(table.channel, record_sizes=sizes), record_sizes=sizes)
    require(again.channel.shape == table.channel.shape, "the shape does not come back")
    require(abs(again.channel - table.channel).max() < 1e-15, "the entries do not come back")
    return True


def check_request(_: Random, given: tuple[str, bytes]) -> bool:
    view, body, desk = given[0], bytearray(given[1]), Desk()
    if view == "upload":
        if files := unless_refused(lambda: routes._files(body)):
            desk.receive(files)
            check_message(desk.problem or "None.")
        return bool(files)
    if frame := unless_refused(lambda: draw(VIEWS[view], *routes._parse(body), desk)):
        check_frame(frame)
    return bool(frame)


TARGETS: dict[str, tuple[Callable[[Random], Any], Callable[[Random, Any], bool]]] = {
    "links": (link, check_link),
    "scenarios": (scenario_file, check_scenario_file),
    "profiles": (profile_file, check_profile),
    "arrays": (array_files, check_records),
    "images": (image_files, check_records),
    "tables": (record_table, lambda random, given: check_records(random, *given)),
    "mechanisms": (mechanism_table, check_mechanism),
    "requests": (request, check_request),
}
"""How to make an input, and a check that says whether it was accepted."""


def case(target: str, seed: int, index: int) -> Any:
    return TARGETS[target][0](Random(f"{target} {seed} {index}"))


def accepts(target: str, seed: int, index: int) -> bool:
    """Try one input, and raise at a fault. Pages are drawn with their background work left out."""
    given = case(target, seed, index)
    with warnings.catch_warnings(), mock.patch.object(Pool, "offer", return_value=None):
        warnings.simplefilter("error")
        return TARGETS[target][1](Random(f"{seed} {index}"), given)


@contextlib.contextmanager
def limited() -> Iterator[None]:
    """Turn a hang or a huge allocation into an exception. It needs Unix."""
    import resource
    import signal

    def hung(*_: object) -> None:
        raise FaultError(f"no answer in {MAX_SECONDS} s of processor time")

    resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
    signal.signal(signal.SIGPROF, hung)
    signal.setitimer(signal.ITIMER_PROF, MAX_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def fuzz(target: str, seed: int, seconds: float) -> int:
    """Print the first fault of each kind at each place, and return how many there were."""
    seen, accepted, end = set(), 0, time.monotonic() + seconds
    for index in itertools.count():
        if time.monotonic() > end:
            break
        try:
            with limited():
                accepted += accepts(target, seed, index)
        except Exception as error:
            stack = traceback.extract_tb(error.__traceback__)
            places = [f"{Path(each.filename).name}:{each.lineno}" for each in stack[-4:]]
            words = re.sub(r"[\d,]+|'.*'", "", str(error))[:50] if type(error) is FaultError else ""
            if (kind := (type(error), words, *places)) not in seen:
                seen.add(kind)
                print(f"case({target!r}, {seed}, {index}): {ascii(error)[:240]}")
                print(f"    {' > '.join(places)}", flush=True)
    print(f"{target}: {index:,} inputs in {seconds:g} s, {accepted:,} accepted, {len(seen)} faults")
    return len(seen)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("target", nargs="?", choices=TARGETS, help="all of them if left out")
    parser.add_argument("--seconds", type=float, default=60, help="for each target")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    targets = [options.target] if options.target else TARGETS
    sys.exit(sum(fuzz(target, options.seed, options.seconds) for target in targets) > 0)


if __name__ == "__main__":
    main()
