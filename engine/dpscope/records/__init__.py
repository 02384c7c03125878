"""Reading users' images, arrays and tables."""

from dpscope.records.reader import load_records, read_records
from dpscope.records.result import Records

__all__ = ["Records", "load_records", "read_records"]
