"""The .npy and IDX formats. A header is read first, so that limits come before memory."""

import io
import math
import struct
import tokenize
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from dpscope.records.files import CHUNK_BYTES, PICKLE, File
from dpscope.records.messages import RefusalError

IDX_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
MAX_HEADER_BYTES = 2**14
"""Above NumPy's own limit, which it checks only after reading as much as the header claims."""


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
        return header(file, io.BytesIO(start))


def _npy_header(file: File, stream: IO[bytes]) -> StoredArray:
    npy = np.lib.format
    try:
        version = npy.read_magic(stream)
        read = npy.read_array_header_1_0 if version == (1, 0) else npy.read_array_header_2_0
        shape, fortran_order, dtype = read(stream)
    except (ValueError, TypeError, tokenize.TokenError):
        raise RefusalError(file.name, "it is corrupt, or not a .npy file.") from None
    if dtype.hasobject:
        raise RefusalError(file.name, PICKLE)
    if any(side < 0 for side in shape):
        raise RefusalError(file.name, f"it is corrupt: its shape is {shape}.")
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
