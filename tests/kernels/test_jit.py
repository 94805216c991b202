"""Kernels are cached safely, and leave a user's own use of Numba alone."""

import os
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import numba
import pytest

import cutline

SCORE = """if True:
    import logging
    import numpy as np
    from cutline.kernels.sparse import score_sparse_rows

    logging.basicConfig(level=logging.INFO, format="%(message)s")
    X, scores = (np.array([3.0]), np.array([0]), np.array([0, 1])), np.empty(1)
    score_sparse_rows(X, np.array([2.0]), 1.0, scores)
    print(scores[0])"""


@pytest.fixture
def kernels(tmp_path):
    """The kernels' folder in a copy of the package that has never run."""
    package, uncached = Path(cutline.__file__).parent, shutil.ignore_patterns("__pycache__")
    return shutil.copytree(package, tmp_path / "cutline", ignore=uncached) / "kernels"


def notes_of_a_run(kernels, first="", **variables):
    variables = (
        os.environ | {"PYTHONPATH": str(kernels.parents[1]), "NUMBA_CACHE_DIR": ""} | variables
    )
    run = subprocess.run(
        [sys.executable, "-c", first + SCORE], env=variables, capture_output=True, text=True
    )
    assert run.stdout == "7.0\n", run.stderr
    return run.stderr


def test_kernels_are_compiled_once_and_again_after_any_of_them_changes(kernels):
    assert notes_of_a_run(kernels).count("This happens once") == 1
    assert notes_of_a_run(kernels) == ""
    with open(kernels / "simd.py", "a") as source:
        source.write("\n")
    assert "This happens once" in notes_of_a_run(kernels)


@pytest.mark.parametrize(("suffix", "kept"), [("nbi", 0), ("nbc", 100)])
def test_a_cache_file_that_was_cut_short_is_made_again(kernels, suffix, kept):
    notes_of_a_run(kernels)
    [file] = kernels.glob(f"__pycache__/*.{suffix}")
    os.truncate(file, kept)
    assert "This happens once" in notes_of_a_run(kernels)
    assert notes_of_a_run(kernels) == ""


def test_kernels_run_where_nothing_can_be_cached(kernels):
    (in_the_way := kernels / "__pycache__").touch()
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(in_the_way))
    assert "Set NUMBA_CACHE_DIR" in notes_of_a_run(kernels, **nowhere)


def test_a_user_may_compile_a_function_that_has_no_module():
    import_module("cutline.kernels.jit")
    namespace = {}
    exec("def double(x): return 2 * x", namespace)
    assert numba.njit(namespace["double"])(21) == 42


def test_kernels_run_where_the_cache_is_full(kernels):
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))\n"
    assert "This happens once" in notes_of_a_run(kernels, full, PYTHONDONTWRITEBYTECODE="1")
    assert "This happens once" in notes_of_a_run(kernels)
