"""Run the named suites, or all of them, and print each result as a Markdown table."""

import argparse
import os
import warnings
from importlib import import_module

SUITES = [
    "commands",
    "estimators",
    "optimal",
    "guarantees",
    "tables",
    "scale",
    "limits",
    "lectures",
    "shapes",
    "arrays",
    "accuracy",
    "cards",
    "decisions",
    "monitoring",
    "deploying",
    "scorecards",
]

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("suites", nargs="*", metavar="SUITE[.PART]", help=f"any of {', '.join(SUITES)}")

if __name__ == "__main__":
    # These slow the peers' BLAS, and must go before NumPy loads.
    os.environ.pop("OPENBLAS_CORETYPE", None)
    os.environ.pop("OPENBLAS_L2_SIZE", None)
    warnings.simplefilter("ignore")
    from benchmarks.harness import NoData, machine

    chosen = parser.parse_args().suites or SUITES
    print(machine())
    for suite, _, only in (name.partition(".") for name in chosen):
        if suite not in SUITES:
            parser.error(f"there is no suite {suite!r}")
        for part in import_module(f"benchmarks.{suite}").PARTS:
            if only in ("", part.__name__):
                print(f"\n### {suite}.{part.__name__}\n\n{part.__doc__}\n", flush=True)
                try:
                    part()
                except NoData as reason:
                    print(f"Skipped: {reason}")
