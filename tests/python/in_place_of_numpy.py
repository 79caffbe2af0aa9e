"""A pytest plug-in that runs NumPy's own tests of numpy.linalg on verla.linalg, and keeps those that reach it."""

import collections
import functools
import json
import os
from pathlib import Path

import numpy as np
import pytest
import verla

calls = collections.Counter()
outcomes = {}


def counted(function):
    @functools.wraps(function)
    def call(*arguments, **options):
        calls[function.__name__] += 1
        return function(*arguments, **options)

    return call


for name in verla.linalg.__all__:
    if name != "LinAlgError":  # NumPy's is the base of Verla's
        setattr(np.linalg, name, counted(getattr(verla.linalg, name)))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    before, outcome = calls.total(), "passed"
    try:
        return (yield)
    except BaseException as error:
        outcome = f"{type(error).__name__}: {error}"
        raise
    finally:
        if calls.total() > before:
            outcomes[item.nodeid.partition("::")[2]] = outcome


def pytest_sessionfinish():
    Path(os.environ["VERLA_TEST_OUTCOMES"]).write_text(json.dumps({"outcomes": outcomes, "calls": calls}))
