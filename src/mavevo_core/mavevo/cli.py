"""The `mavevo` command. Results go to stdout and progress to stderr."""

import argparse
import json
import logging
import os
import signal
import sys
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

import mavevo
from mavevo.errors import EXPECTED, exit_status

_TASKS = "reach, follow, rendezvous, forage, gym or a plug-in's"
# Keys of the summary, with their heads and decimals.
_FLIGHT_COLUMNS = {
    "mean_fitness": ("training fitness", 1),
    "mean_success": ("training success", 3),
    "heldout_success": ("champions' success", 3),
}
_FORAGE_COLUMNS = {
    "last_window": ("last window", 1),
    "best_window": ("best window", 0),
    "heldout_points": ("champions' points", 1),
}


def main(arguments: Sequence[str] | None = None) -> int:
    options = vars((parser := _parser()).parse_args(arguments))
    if not options:
        parser.print_help(sys.stderr)
        return 2
    # BLAS has little to do here, and its idle threads would spin on the simulator's cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    logging.basicConfig(format="mavevo: %(message)s")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    command = options.pop("command")
    resumable = command in (_run, _evolve)
    try:
        status = int(command(**options) or 0)
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        print(f"\nmavevo: stopped{'; the same command resumes' * resumable}", file=sys.stderr)
        return 1
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except EXPECTED as error:
        advice = "; mend that and the same command resumes" * (
            resumable and isinstance(error, OSError)
        )
        print(f"mavevo: {str(error) or 'out of memory'}{advice}", file=sys.stderr)
        return exit_status(error)


def _run(**options: Any) -> None:
    _print_summary(mavevo.run(**options), options["out"])


def _evolve(**options: Any) -> None:
    _print_summary(mavevo.evolve(**options), options["out"])


def _report(folders: list[str], **options: Any) -> None:
    summary = mavevo.report(*folders, **options)
    if len(folders) == 1:
        _print_summary(summary, options.get("out", folders[0]))
        return
    for name, own in summary["runs"].items():
        print(f"{name}: {own['answer']}")
    print(f"Report: {Path(options.get('out', 'comparison'), 'report.html')}")


def _export(**options: Any) -> None:
    if (path := mavevo.export(**options)).is_file():  # `--out /dev/stdout` gets only the export
        print(path)


def _schema() -> None:
    from mavevo.studies.schema import study_schema

    print(json.dumps(study_schema(), indent=1))


def _evaluate(as_json: bool, **options: Any) -> None:
    result = mavevo.evaluate(**options)
    where = f" as {result['vehicle']} in {result['sim']}" if "vehicle" in result else ""
    if as_json:
        print(json.dumps(result))
    elif "points" in result:
        low, high = result["points_interval"]
        print(
            f"{result['task']}{where}: {result['points']:.1f} points per 5,000 ticks in "
            f"{result['episodes']:,} fresh worlds (95% interval {low:.1f} to {high:.1f})"
        )
    elif result["success"] is None:
        print(
            f"{result['task']}: mean reward {result['fitness']:.4g} in {result['episodes']:,} "
            "episodes; success is not measured without --set goal=REWARD"
        )
    else:
        low, high = result["success_interval"]
        print(
            f"{result['task']}{where}: {result['success']:.1%} success in "
            f"{result['episodes']:,} episodes (95% interval {low:.1%} to {high:.1%}), "
            f"fitness {result['fitness']:.0f}"
        )


def _replay(as_json: bool, **options: Any) -> None:
    summary = mavevo.replay(**options)
    if as_json:
        print(json.dumps(summary))
    else:
        width = max(map(len, summary["topics"]), default=0)
        lines = [f"{t:{width}}  {f['count']:9,}  {f['type']}" for t, f in summary["topics"].items()]
        lines += summary["damage"]
        lines += [f"{name}: {found['verdict']}" for name, found in summary["vehicles"].items()]
        for line in [*lines, *[f"Page: {summary['page']}"] * bool(summary["page"])]:
            print("".join(c if c.isprintable() else "?" for c in line))  # a bag may be anyone's
    if summary["missing"]:
        missing = ", ".join(summary["missing"])
        raise mavevo.InputError(f"{options['bag']}: cannot be replayed; missing topics: {missing}")


def _calibrate(as_json: bool, **options: Any) -> None:
    found = mavevo.calibrate(**options)
    if as_json:
        print(json.dumps(found))
        return
    for key, value in found["fitted"].items():
        print(f"{key}: {value:g} (the profile has {found['recorded'][key]:g})")
    print(f"The fit explains {found['explained']:.0%} of the variance in the heading.")


def _doctor(**options: Any) -> int:
    from mavevo.doctor import examine

    checks = []
    if "vehicle" in options:
        from mavevo.vehicles import preflight

        checks = preflight.examine(**options)
    elif options:
        raise mavevo.InputError("doctor: these options need --vehicle")
    checks = [*examine(), *checks]
    for check in checks:
        print(f"{check.verdict:8}{check.subject}: {check.detail}")
    return int(any(check.verdict == "FAILED" for check in checks))


def _print_summary(summary: dict[str, Any], folder: str) -> None:
    cells = summary["cells"]
    columns = _FORAGE_COLUMNS if "last_window" in cells[0] else _FLIGHT_COLUMNS
    width = max(len(cell["name"]) for cell in cells)
    print("cell".ljust(width), *(head for head, _ in columns.values()), sep="  ")
    for cell in cells:
        figures = (
            ("-" if cell[key] is None else f"{cell[key]:.{digits}f}").rjust(len(head))
            for key, (head, digits) in columns.items()
        )
        print(
            cell["name"].ljust(width), *figures, *["unfinished"] * (not cell["finished"]), sep="  "
        )
    print(f"\n{summary['answer']}\nReport: {Path(folder, 'report.html')}")


def _whole_number(text: str) -> int:
    """Also as people write large ones: 1e4, 10_000."""
    try:
        number = Decimal(text)
        if abs(number) < 2**64 and number == int(number):
            return int(number)
    except ArithmeticError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a whole number below 2^64")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="mavevo", description=mavevo.__doc__)
    parser.add_argument("--version", action="version", version=mavevo.__version__)
    commands = parser.add_subparsers(metavar="COMMAND")

    def add(name: str, command: Any, summary: str) -> argparse.ArgumentParser:
        # An option left out stays out, so that its default stands once, in the Python function.
        sub = commands.add_parser(
            name, help=summary, description=summary, argument_default=argparse.SUPPRESS
        )
        sub.set_defaults(command=command)
        return sub

    def number(sub: argparse.ArgumentParser, flag: str, summary: str) -> None:
        sub.add_argument(flag, type=_whole_number, metavar="N", help=summary)

    run = add("run", _run, "run, resume or extend a study")
    run.add_argument("study", help="a YAML file, or bundled:NAME (such as incremental)")

    evolve = add("evolve", _evolve, "run a study of one stage")
    evolve.add_argument("task", type=str.lower, help=_TASKS)
    evolve.add_argument("--env", help="for gym: a Gymnasium id")
    number(evolve, "--arch", "for flight: architecture, 1 to 12 (default 10)")
    evolve.add_argument(
        "--optimizer", help="auto (the default), paper, sep-cma, cma, snes or structural"
    )
    number(evolve, "--generations", "stop after so many")
    number(evolve, "--total-steps", "stop once a replicate has spent so many live steps")
    evolve.add_argument(
        "--target-success", type=float, metavar="SHARE", help="stop at this validation success"
    )
    number(evolve, "--replicates", "default 10")
    evolve.add_argument(
        "--from", dest="start_from", metavar="DIR", help="start from this run's last populations"
    )

    evaluate = add("evaluate", _evaluate, "score a controller on fresh episodes")
    evaluate.add_argument("controller", help="a JSON file, a run folder, or bundled:TASK")
    evaluate.add_argument("--task", type=str.lower, help="default: the controller's")
    number(
        evaluate, "--episodes", "default 1000; outside the fast simulator 100, or 20 of foraging"
    )
    evaluate.add_argument("--sim", type=str.lower, choices=["fast", "gazebo", "jsbsim"])
    evaluate.add_argument(
        "--trust-module",
        dest="trusted_modules",
        action="append",
        metavar="MODULE",
        help="let the controller's env import this module",
    )
    evaluate.add_argument("--json", dest="as_json", action="store_true", default=False)

    for sub in run, evolve:
        sub.add_argument("--out", required=True, metavar="DIR", help="the run folder")
        sub.add_argument("--backend", type=str.lower, choices=["threads", "ray"])
        sub.add_argument("--quiet", dest="progress", action="store_false", help="show no progress")
    for sub in evolve, evaluate:
        sub.add_argument("--arena", help="for forage: empty, boxes or a file")
        sub.add_argument("--vehicle", help="fit the task to this profile: a name or a file")
    for sub in run, evolve, evaluate:
        number(sub, "--seed", "the same seed gives the same result")
        number(sub, "--jobs", "threads (default: one per core)")
        sub.add_argument(
            "--set", dest="overrides", action="append", metavar="KEY=VALUE", help="change a setting"
        )

    report = add("report", _report, "write a run's report afresh, or compare several runs")
    report.add_argument("folders", nargs="+", metavar="DIR")
    report.add_argument("--out", metavar="DIR", help="default: the run's folder, or comparison")
    report.add_argument("--figures", type=str.lower, choices=["svg", "pdf"], help="save them too")

    export = add("export", _export, "write a controller as ONNX or C, or a run's histories as CSV")
    export.add_argument("source", help="a controller's file, a run folder, or bundled:TASK")
    export.add_argument("--format", required=True, type=str.lower, choices=["onnx", "c", "csv"])
    export.add_argument("--out", metavar="FILE", help="default: named after the source")
    export.add_argument("--name", help="the prefix of the C names (default mavevo)")
    export.add_argument("--per-replicate", action="store_true", help="CSV: every row, not means")

    add("schema", _schema, "print the JSON Schema of study files")

    replay = add("replay", _replay, "plot a bag, export it and run its controller on it again")
    replay.add_argument("bag", help="a rosbag2 directory, or one .mcap, .db3 or .zstd file")
    replay.add_argument("--out", metavar="DIR", help="default: BAG-replay")
    replay.add_argument("--controller", help="run this one instead, to compare")
    replay.add_argument("--json", dest="as_json", action="store_true", default=False)

    calibrate = add("calibrate", _calibrate, "fit a vehicle's profile to a bag")
    calibrate.add_argument("bag", help="a rosbag2 directory, or one .mcap, .db3 or .zstd file")
    calibrate.add_argument("--out", metavar="FILE", help="write the fitted profile to a new file")
    calibrate.add_argument("--namespace", help="of the vehicle, if the bag has several")
    calibrate.add_argument("--json", dest="as_json", action="store_true", default=False)

    for sub in report, export, replay, calibrate:
        sub.add_argument(
            "--overwrite", action="store_true", help="replace files that this command did not write"
        )

    doctor = add("doctor", _doctor, "check this installation, and a vehicle before its launch")
    doctor.add_argument("--vehicle", help="a profile's name, or a file")
    doctor.add_argument("--site", help="a site's name, or a file")
    doctor.add_argument("--controller", help="default: the bundled one for the vehicle and task")
    doctor.add_argument(
        "--task", type=str.lower, choices=["reach", "follow", "rendezvous", "forage"]
    )
    doctor.add_argument("--namespace", help="of the vehicle's topics")
    doctor.add_argument(
        "--set", dest="overrides", action="append", metavar="KEY=VALUE", help="change the profile"
    )
    return parser
