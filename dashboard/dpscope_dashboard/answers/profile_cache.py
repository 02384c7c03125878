"""Profiles of bundled data, kept on disk. Nothing that comes from an upload goes there."""

import contextlib
import hashlib
import json
import os
from collections.abc import Callable
from pathlib import Path

import platformdirs

import dpscope
from dpscope import SourceProfile
from dpscope.core.documents import write_whole
from dpscope.reconstruction.profile import profile_text

CACHE_VARIABLE = "DPSCOPE_CACHE"
MOST_CACHED = 200


def cached_profile(key: list[str], compute: Callable[[], SourceProfile]) -> SourceProfile:
    """A damaged file or an unwritable folder costs a recomputation, and nothing else."""
    folder = Path(os.environ.get(CACHE_VARIABLE) or platformdirs.user_cache_dir("dpscope"))
    path = folder / f"profile-{hashlib.sha256(repr(key).encode()).hexdigest()[:24]}.json"
    with contextlib.suppress(ValueError, OSError):
        saved = dpscope.load_profile(path)
        if path.read_bytes() == _sealed(key, saved):
            return saved
    profile = compute()
    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        write_whole(path, _sealed(key, profile))
        files = filter(Path.is_file, folder.glob("profile-*.json"))
        for old in sorted(files, key=lambda each: each.stat().st_mtime)[:-MOST_CACHED]:
            old.unlink()
    return profile


def _sealed(key: list[str], profile: SourceProfile) -> bytes:
    """A profile file with a checksum, which tells a changed digit, or another key's profile."""
    text = profile_text(profile)
    checksum = hashlib.sha256(repr((key, text)).encode()).hexdigest()
    return json.dumps({**json.loads(text), "checksum": checksum}).encode()
