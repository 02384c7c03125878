"""The .npy and IDX formats. A header is read first, so that limits come before memory."""

import io
import math
import struct
import warnings
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from dpscope.records.files import CHUNK_BYTES, PICKLE, File
from dpscope.records.messages import RefusalError

IDX_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
MAX_HEADER_BYTES = 2**14
"""Above NumPy's own limit, which it checks only after reading as much as the header claims."""
MAX_AXES = 32
MAX_SIDE = 2**32
"""No array within the limits comes near these."""


@dataclass(frozen=True)
class StoredArray:
    file: File
    offset: int
    shape: tuple[int, ...]
    fortran_order: bool
    dtype: np.dtype[Any]

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    def load(self) -> NDArray[Any]:
        content = bytearray()
        with self.file.open() as stream:
            stream.read(self.offset)
            while chunk := stream.read(min(CHUNK_BYTES, self.nbytes + 1 - len(content))):
                content += chunk
            if len(content) != self.nbytes:
                fault = "cut short" if len(content) < self.nbytes else "too long"
                raise RefusalError(self.file.name, f"it is {fault} for its shape, {self.shape}.")
            flat = np.frombuffer(content, self.dtype)
            array = flat.reshape(self.shape, order="F" if self.fortran_order else "C")
        return array.astype(self.dtype.newbyteorder("="), copy=False)


def stored_array(file: File) -> StoredArray:
    with file.open() as stream:
        start = stream.read(MAX_HEADER_BYTES)
        if start.startswith(b"\x80"):
            raise RefusalError(file.name, PICKLE)
        header = _idx_header if file.kind == "idx" else _npy_header
        array = header(file, io.BytesIO(start))
    possible = all(type(side) is int and 0 <= side < MAX_SIDE for side in array.shape)
    if not possible or len(array.shape) > MAX_AXES:
        raise RefusalError(file.name, "it is corrupt: its header gives an impossible shape.")
    return array


def _npy_header(file: File, stream: IO[bytes]) -> StoredArray:
    npy = np.lib.format
    try:
        version = npy.read_magic(stream)
        read = npy.read_array_header_1_0 if version == (1, 0) else npy.read_array_header_2_0
        with warnings.catch_warnings(action="ignore"):  # Of old spellings, which still read well.
            shape, fortran_order, dtype = read(stream)
    except Exception:  # The header is Python, and its parser has an error for each kind of damage.
        raise RefusalError(file.name, "it is corrupt, or not a .npy file.") from None
    if dtype.hasobject:
        raise RefusalError(file.name, PICKLE)
    return StoredArray(file, stream.tell(), shape, fortran_order, dtype)


def _idx_header(file: File, stream: IO[bytes]) -> StoredArray:
    try:
        zero, code, axes = struct.unpack(">HBB", stream.read(4))
        shape = struct.unpack(f">{axes}I", stream.read(4 * axes))
        if zero == 0 and code in IDX_TYPES:
            return StoredArray(file, stream.tell(), shape, False, np.dtype(IDX_TYPES[code]))
    except struct.error:
        pass
    raise RefusalError(file.name, "it is corrupt, or not an IDX file.")
