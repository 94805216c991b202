import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import cutline
from cutline.cli import main
from tests.support import LOANS

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")

DATA = Path(os.environ.get("CUTLINE_DATA", Path(__file__).parents[2] / "shared" / "data"))


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        pytest.skip("the public data is not here; see CONTRIBUTING.md")
    return DATA


@pytest.fixture(scope="session")
def card():
    return cutline.fit(LOANS, "outcome", accept="repaid", cost_false_accept=5, features="bins")


@dataclass
class Result:
    status: int
    out: str
    err: str


@pytest.fixture
def run(capsys):
    """Run the command line in this process."""

    def run(*arguments):
        capsys.readouterr()
        try:
            main([str(argument) for argument in arguments])
            status = 0
        except SystemExit as stop:
            status = stop.code
        return Result(status, *capsys.readouterr())

    return run
