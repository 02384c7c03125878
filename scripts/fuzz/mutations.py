"""Ways to damage valid bytes, text, tables and JSON."""

import gzip
import io
import json
import math
import re
import zipfile
from random import Random
from typing import Any

from dpscope.core.parameters import Choice, Parameter
from dpscope_dashboard.pages.learn.settings import LESSONS, Place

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
    if rule.name == "lesson":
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
