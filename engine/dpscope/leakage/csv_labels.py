"""Which dataset each row of a table belongs to, where its label says."""

import math
import re
from collections.abc import Sequence

from dpscope.leakage import channels
from dpscope.records.messages import RefusalError, quoted
from dpscope.records.table_text import Row


def dataset_names(sizes: Sequence[int]) -> list[str]:
    return ["".join(map(str, dataset)) for dataset in channels.datasets(sizes).tolist()]


def sizes_named_by(labels: list[Row]) -> tuple[int, ...] | None:
    """The record sizes, if the labels spell out each dataset of two or more records once."""
    for names in _readings(labels):
        if len({len(name) for name in names}) == 1 and len(names[0]) > 1:
            sizes = tuple(int(max(digits)) + 1 for digits in zip(*names, strict=True))
            allowed = (
                channels.RECORD_SIZE.low <= min(sizes) <= max(sizes) <= channels.RECORD_SIZE.high
            )
            if (
                allowed
                and math.prod(sizes) == len(set(names)) == len(names) <= channels.MAX_DATASETS
            ):
                return sizes
    return None


def in_dataset_order(
    name: str, labels: list[Row], sizes: tuple[int, ...], notes: list[str]
) -> list[int]:
    """The index of each dataset's row. A label may spell its dataset, or count from 0 or 1."""
    count, readings = len(labels), _readings(labels)
    schemes = [dataset_names(sizes), *(list(map(str, range(i, i + count))) for i in (0, 1))]
    for scheme in schemes:
        # Spreadsheets drop leading zeros.
        expected = [each.lstrip("0") for each in scheme]
        for names in readings:
            found = [each.lstrip("0") for each in names]
            if sorted(found) == sorted(expected):
                if found != expected:
                    notes.append("Put the rows in the order that their labels give.")
                return [found.index(each) for each in expected]
    _refuse_repeats(name, labels, set(schemes[0]))
    first, second = schemes[0][:2]
    notes.append(f"Took the rows as the datasets {first}, {second}, … in that order.")
    return list(range(count))


def _readings(labels: list[Row]) -> list[list[str]]:
    """The digits of the labels, from all their columns, or without the first few."""
    readings = [
        [re.sub("[^0-9]", "", "".join(label.cells[start:])) for label in labels]
        for start in range(len(labels[0].cells))
    ]
    return [names for names in readings if all(names)]


def _refuse_repeats(name: str, labels: list[Row], datasets: set[str]) -> None:
    """A repeated dataset is a mistake. So is a repeated number, which may be no label at all."""
    for names in _readings(labels)[:1]:
        numbers = all("".join(label.cells).isdecimal() for label in labels)
        for index, each in enumerate(names):
            if each in names[:index] and (numbers or datasets.issuperset(names)):
                line, cells = labels[index]
                raise RefusalError(
                    name,
                    f"row {index + 1} (line {line}) repeats the label {quoted(' '.join(cells))} of "
                    f"row {names.index(each) + 1}. Give each dataset one row that sums to 1.",
                )
