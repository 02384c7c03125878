"""Feed the parsers mutations of valid input, and print each different fault."""

import argparse
import contextlib
import itertools
import re
import sys
import time
import traceback
from collections.abc import Iterator
from pathlib import Path

from scripts.fuzz import TARGETS, accepts
from scripts.fuzz.checks import FaultError

MAX_SECONDS = 20
MAX_MEMORY = 3 * 2**30
"""Of the whole process, with its libraries."""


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
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", nargs="?", choices=TARGETS, help="all of them if left out")
    parser.add_argument("--seconds", type=float, default=60, help="for each target")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    targets = [options.target] if options.target else TARGETS
    sys.exit(sum(fuzz(target, options.seed, options.seconds) for target in targets) > 0)


if __name__ == "__main__":
    main()
