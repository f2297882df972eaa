"""Repeat the safety deadline tests while other ROS processes are frozen and killed.

Usage: tools/workspace.sh python benchmarks/deadlines.py [--runs 200] [--workers 4] [-k EXPRESSION]

One run is every test that is marked `deadline`, once. The exit status is 1 if any test failed.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

ROOT = Path(__file__).parent.parent


def run_tests(
    run_count: int, worker_count: int, selection: str, directory: Path
) -> list[ElementTree.Element]:
    """Divide the runs among workers, each in its own ROS domain, and return all test cases."""
    reports, workers = [], []
    for index in range(min(worker_count, run_count)):
        reports.append(directory / f"{index}.xml")
        options = [f"--count={len(range(index, run_count, worker_count))}", "-m", "deadline"]
        options += [f"--junitxml={reports[-1]}", "-o", "junit_logging=system-out", "--quiet"]
        options += [f"--basetemp={directory / str(index)}", "-k", selection]
        variables = {"MAVEVO_BYSTANDERS": "1", "PYTEST_XDIST_WORKER": f"gw{index}"}
        line = [sys.executable, "-m", "pytest", *options, "test/ros"]
        workers.append(subprocess.Popen(line, cwd=ROOT, env=os.environ | variables, stdout=2))
    for worker in workers:
        worker.wait()
    return [case for path in reports for case in ElementTree.parse(path).iter("testcase")]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--workers", type=int, default=4)
    parser.add_argument("-k", dest="selection", default="", help="selects tests, as in pytest")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        cases = run_tests(arguments.runs, arguments.workers, arguments.selection, Path(directory))
    reaction_times = defaultdict(list)
    for case in cases:
        printed_times = re.findall(r"reacted in ([\d.]+) s", case.findtext("system-out", ""))
        for seconds in map(float, printed_times):
            reaction_times[case.attrib["name"].partition("[")[0]].append(seconds)
    print("| test | reactions | median, s | maximum, s |\n| --- | --- | --- | --- |")
    for name, times in reaction_times.items():
        print(f"| {name} | {len(times)} | {np.median(times):.3f} | {max(times):.3f} |")
    failure_count = sum(any(child.tag in ("failure", "error") for child in case) for case in cases)
    print(f"\n{len(cases)} tests in {arguments.runs} runs, {failure_count} failed")
    return int(failure_count > 0 or not cases)


if __name__ == "__main__":
    raise SystemExit(main())
