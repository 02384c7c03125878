"""Time and width of audits and designs on six records: python -m benchmarks.leakage"""

import functools
import itertools
import sys
import time

import numpy as np

import dpscope
from dpscope.leakage.curve import leakage_curve
from dpscope.leakage.frontier import frontier
from dpscope.leakage.noises import noisy_query
from dpscope.leakage.queries import QUERY, Query

RECORDS = 6
SIZES = (2,) * RECORDS
QUERIES = [Query(name, RECORDS) for name in QUERY.options]
ENTROPIES = (0, 2, 4, 5, 5.5, 5.9, 6)
NOISES = {"symmetric": (0.02, 0.2), "laplace": (0.3, 1, 3), "exponential": (0.5, 2, 6)}
FLIPS = {"flip_records": (0.02, 0.1, 0.25)}


def timed(function, *arguments, **options):
    """The processor's time, the clock's, and the widest interval in the result."""
    processor, clock = time.process_time(), time.perf_counter()
    found = function(*arguments, **options)
    width = np.max(found.upper - found.lower)
    return time.process_time() - processor, time.perf_counter() - clock, width


def channels(noises, queries=QUERIES):
    for query, (noise, strengths) in itertools.product(queries, noises.items()):
        for strength in strengths:
            yield noisy_query(query, noise, strength).channel


def audits(tables):
    for channel, bits in itertools.product(tables, ENTROPIES):
        yield timed(dpscope.max_record_leakage, channel, record_sizes=SIZES, min_entropy=bits)


def designs():
    for query, bits in itertools.product(QUERIES, ENTROPIES):
        for share in (0.1, 0.5):
            budget = {"max_distortion": share * query.blind_distortion}
            yield timed(
                dpscope.least_leakage, query.name, records=RECORDS, min_entropy=bits, **budget
            )


def dual_designs():
    for query, bits, most in itertools.product(QUERIES, ENTROPIES, (0.01, 0.2)):
        budget = {"max_leakage": most}
        yield timed(
            dpscope.least_distortion, query.name, records=RECORDS, min_entropy=bits, **budget
        )


def curves():
    for channel in channels(NOISES):
        yield timed(leakage_curve, channel, record_sizes=SIZES)


def frontier_points():
    for query in QUERIES:
        designed = (point.design for point in frontier(query, min_entropy=5, points=9))
        yield from (timed(functools.partial(next, designed)) for _ in range(9))


def largest_audits():
    for sizes in ((2,) * 8, (8, 8, 4), (4,) * 4):
        channel = np.random.default_rng(0).dirichlet(np.ones(64), 256)
        yield timed(dpscope.max_record_leakage, channel, record_sizes=sizes, min_entropy=6)


def main():
    rows = [
        ("Audit", audits(channels(NOISES)), 0.3),
        ("Audit, each record flipped", audits(channels(FLIPS, QUERIES[:1])), 0.3),
        ("Least leakage", designs(), 5),
        ("Least distortion", dual_designs(), 5),
        ("Curve of 25 points", curves(), None),
        ("One point of a frontier", frontier_points(), None),
        ("Audit, random 256 × 64 table", largest_audits(), None),
    ]
    print("| Work | Count | Median | Slowest | Slowest, CPU | Allowed | Median width | Widest |")
    print("|---|---:|---:|---:|---:|---:|---:|---:|")
    quick = True
    for name, results, allowed in rows:
        processor, clock, widths = np.array(list(results)).T
        times = np.median(clock), clock.max(), processor.max(), allowed
        shown = " | ".join(f"{1000 * each:,.0f} ms" if each else "" for each in times)
        print(f"| {name} | {len(clock)} | {shown} | {np.median(widths):.4f} | {widths.max():.4f} |")
        quick &= allowed is None or clock.max() <= allowed
    return quick


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
