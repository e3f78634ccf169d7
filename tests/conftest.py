import os
from pathlib import Path

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

# Compiled kernels are kept between test runs, but apart from the user's own.
os.environ.setdefault("CHALKNET_HOME", str(Path(__file__).parents[1] / ".test_cache"))
os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"
threadpool_limits(1)

settings.register_profile("quick", max_examples=25, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--command-streams", type=int, default=2, help="Random command sequences for each lab.")


@pytest.fixture
def command_streams(request):
    return request.config.getoption("--command-streams")
