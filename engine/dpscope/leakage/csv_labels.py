"""Which dataset each row of a table belongs to, where its label says."""

import itertools
import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from dpscope.leakage import channels
from dpscope.records.messages import RefusalError, listed, quoted
from dpscope.records.table_text import Row

Column = tuple[str, ...]


class Labelling(NamedTuple):
    order: list[int] | None = None
    """The index of each dataset's row, if the labels spell the datasets or count the rows."""
    sizes: tuple[int, ...] | None = None
    """The records that the labels spell."""
    is_certain: bool = False
    """Whether they can only be records. "AB" may be two of them, or the name of one value."""


def dataset_names(sizes: Sequence[int]) -> list[str]:
    return ["".join(map(str, dataset)) for dataset in channels.datasets(sizes).tolist()]


def labelling(name: str, labels: list[Row], notes: list[str]) -> Labelling:
    """Labels spell the datasets in one column ("x=01") or a column a record, or count the rows."""
    cells = zip(*(label.cells for label in labels), strict=True)
    columns = [tuple(map(str.casefold, column)) for column in cells if all(column)]
    numbers = [column for column in columns if _is_whole(column)]
    splits = [_varying(_parts(column)) for column in reversed(columns)]
    digits = [parts for parts in splits if all(map(_is_whole, parts))]
    certain = [_repeating(each) for each in (*digits, numbers, columns)]
    for records in (*certain, *map(_repeating, splits)):
        datasets = list(zip(*records, strict=True))
        values = [sorted(set(record), key=_rank) for record in records]
        sizes = tuple(map(len, values))
        if len(sizes) > 1 and math.prod(sizes) == len(set(datasets)) == len(labels):
            notes.extend(
                f"Record {record} takes {listed(names)}, shown as 0 to {len(names) - 1}."
                for record, names in enumerate(values, 1)
                if names != list(map(str, range(len(names))))
            )
            order = [datasets.index(dataset) for dataset in itertools.product(*values)]
            return Labelling(order, sizes, records in certain)
    for records in certain:
        if len(records) > 1:
            _refuse_repeats(name, labels, list(zip(*records, strict=True)))
            _refuse_gaps(name, labels, records)
    for parts in digits:
        if len(parts) == 1 and _counts(parts[0]) and len(set(parts[0])) == len(labels):
            return Labelling(sorted(range(len(labels)), key=lambda row: _rank(parts[0][row])))
    if columns and (len(columns) == len(numbers) or (len(columns) == 1 and any(digits))):
        _refuse_repeats(name, labels, list(zip(*columns, strict=True)))
    return Labelling()


def _parts(column: Column) -> list[Column]:
    """A column for each word of the labels, and for each digit or letter of a code."""
    words = [re.findall(r"[0-9]+|[^\W\d_]+|[+-]", label) for label in column]
    if len({len(each) for each in words}) > 1:
        return [column]
    parts: list[Column] = []
    for part in zip(*words, strict=True):
        # Spreadsheets drop leading zeros.
        width = max(map(len, part))
        padded = tuple(word.zfill(width) if word.isdecimal() else word for word in part)
        places = _varying(list(zip(*padded, strict=False)))
        if _is_whole(part):
            is_code = all(_counts(place) and "9" not in place for place in places)
        else:
            is_code = all(len(word) == width for word in part)
        parts += places if is_code else [part]
    return parts


def _varying(columns: list[Column]) -> list[Column]:
    return [column for column in columns if len(set(column)) > 1]


def _repeating(columns: list[Column]) -> list[Column]:
    """Beside other records, each value of a record comes up more than once."""
    return [column for column in columns if 1 < len(set(column)) < len(column)]


def _is_whole(column: Column) -> bool:
    return all(re.fullmatch("[0-9]{1,9}", cell) for cell in column)


def _counts(column: Column) -> bool:
    """Whether its numbers run from 0 or 1 without a gap."""
    values = set(map(int, column))
    return min(values) <= 1 and max(values) - min(values) + 1 == len(values)


def _rank(value: str) -> tuple[int, str]:
    return int(value) if _is_whole((value,)) else -1, value


def _refuse_repeats(name: str, labels: list[Row], datasets: list[Column]) -> None:
    for index, dataset in enumerate(datasets):
        if dataset in datasets[:index]:
            line, cells = labels[index]
            raise RefusalError(
                name,
                f"row {index + 1} (line {line}) repeats the label {quoted(' '.join(cells))} of "
                f"row {datasets.index(dataset) + 1}. Give each dataset one row that sums to 1.",
            )


def _refuse_gaps(name: str, labels: list[Row], records: list[Column]) -> None:
    datasets = set(zip(*records, strict=True))
    for dataset in itertools.product(*(sorted(set(record), key=_rank) for record in records)):
        if dataset not in datasets:
            raise RefusalError(
                name,
                f"lines {labels[0].line} to {labels[-1].line} have no row for the dataset "
                f"{quoted(' '.join(dataset))}. Add it, or remove labels that are not records.",
            )
