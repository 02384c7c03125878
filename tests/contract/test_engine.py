"""Every scheme and mechanism through every public measure: a checked figure, or not covered."""

import contextlib
import inspect

import pytest

import dpscope
from dpscope.core.errors import NotCoveredError
from dpscope.mechanisms.sampling import SCHEMES
from tests.contract.measures import OF_A_MECHANISM, OF_ASSUMPTIONS
from tests.contract.references import CASES, MECHANISMS, SCHEME_LAWS, subject_of

ABOUT_A_RECORD = {"information_leakage", "reconstruction_floor", "max_information", "risk_bound"}
EVERY_MEASURE = {check.__name__ for check in (*OF_A_MECHANISM, *OF_ASSUMPTIONS)}


def not_covered(checks, argument):
    """Run the checks, and name those whose measure refused."""
    passed = set()
    for check in checks:
        with contextlib.suppress(NotCoveredError):
            check(argument())
            passed.add(check)
    return {check.__name__ for check in checks if check not in passed}


def may_refuse(case):
    """What was released stays covered. A later scheme may refuse anything."""
    if case.sampling not in ("poisson", "fixed") or case[:3] == ("poisson", "replace", 2):
        return EVERY_MEASURE
    return (ABOUT_A_RECORD if case.group_size > 1 else set()) | (
        {"calibrate_batch_size"} if case.sampling == "fixed" else set()
    )


def descendants(kind):
    return {each for child in kind.__subclasses__() for each in (child, *descendants(child))}


def test_every_scheme_brings_a_reference():
    assert {scheme.name for scheme in SCHEMES} <= SCHEME_LAWS.keys()


def test_every_mechanism_brings_a_reference():
    kinds = descendants(dpscope.Mechanism)
    ours = {kind for kind in kinds if kind.__module__.startswith("dpscope.")}
    assert {kind.__name__ for kind in ours if not inspect.isabstract(kind)} == {
        "DPSGD",
        *MECHANISMS,
    }


def test_every_public_measure_has_a_check():
    functions = {name: getattr(dpscope, name) for name in dpscope.__all__}
    taking_a_run = {
        name
        for name, function in functions.items()
        if inspect.isfunction(function)
        and inspect.signature(function).parameters.keys()
        & {"mechanism", "a", "sampling", "options"}
    }
    assert taking_a_run == EVERY_MEASURE


@pytest.mark.parametrize("case", CASES, ids=str)
def test_a_scheme(case):
    refused = not_covered(OF_A_MECHANISM, lambda: subject_of(case))
    assert refused | not_covered(OF_ASSUMPTIONS, lambda: case) <= may_refuse(case)


@pytest.mark.parametrize("name", MECHANISMS)
def test_a_mechanism(name):
    assert type(MECHANISMS[name].mechanism).__name__ == name
    assert not_covered(OF_A_MECHANISM, lambda: MECHANISMS[name]) == set()


@pytest.mark.parametrize("check", OF_A_MECHANISM, ids=lambda check: check.__name__)
def test_a_check_notices_a_figure_on_the_unsafe_side(check):
    """dpscope is told of 2% more noise than the reference has."""
    subject = MECHANISMS["Gaussian"]._replace(mechanism=dpscope.Gaussian(4 * 1.02))
    with pytest.raises(AssertionError):
        check(subject)
