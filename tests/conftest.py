import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

settings.register_profile(
    "quick", derandomize=True, deadline=None, max_examples=60, database=None
)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--fits", type=int, default=150, help="in the test for leaks")
    parser.addoption("--inputs", type=int, default=60, help="extreme ones, a model")


@pytest.fixture(scope="session")
def data_folder():
    if "SKMCMC_DATA" not in os.environ:
        pytest.skip("SKMCMC_DATA is not set")
    return Path(os.environ["SKMCMC_DATA"])


@pytest.fixture(scope="session")
def load_set(data_folder):
    def load(name):
        with np.load(data_folder / "sets" / f"{name}.npz") as data:
            return data["X"], data["y"] == 2 if name == "covertype" else data["y"] > 0

    return load
