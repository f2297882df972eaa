"""Writes what runs have found: a page, a summary, the best controller and the figures."""

from pathlib import Path

from mavevo.analysis.across_runs import AcrossRuns
from mavevo.analysis.findings import Findings
from mavevo.controller_files import BEST_FILE
from mavevo.documents import Document, Location
from mavevo.errors import InputError
from mavevo.settings import Place, check
from mavevo.storage.atomic import encode_json, write_atomically
from mavevo.storage.outputs import write_outputs
from mavevo.storage.run import MANIFEST, Run, open_run

REPORT, SUMMARY, COMPARISON = "report.html", "summary.json", "comparison"


def report(
    folder: Location,
    *others: Location,
    out: Location | None = None,
    figures: str | None = None,
    overwrite: bool = False,
) -> Document:
    """Writes a run's report, summary and best controller afresh, and returns the summary.

    With `others`, it writes only a page that compares the runs. `out` is a folder for the page, and
    `figures`, svg or pdf, saves its figures there too. A file that is neither the run's own nor an
    unchanged output of an earlier report is replaced only with `overwrite`.
    """
    from mavevo.reporting import runs_page, svg

    check(figures or "svg", {"enum": ["svg", "pdf"]}, Place("figures"))
    runs = [open_run(each) for each in (folder, *others)]
    target = Path(out or (COMPARISON if others else folder)).expanduser()
    is_own_directory = not others and target.exists() and target.samefile(runs[0].path)
    if not is_own_directory and (target / MANIFEST).exists():
        raise InputError(f"{target}: holds a run, whose report this would replace")
    with svg.keeping(figures) as figure_files:
        if others:
            compared = AcrossRuns.of(runs)
            summary = compared.summary()
            files = {SUMMARY: encode_json(summary), REPORT: runs_page.render(compared).encode()}
        else:
            summary, files = _render_report(runs[0])
    outputs = {f"figures/{name}": content for name, content in figure_files.items()}
    write_outputs("report", target, outputs if is_own_directory else files | outputs, overwrite)
    if is_own_directory:
        _write_run_files(runs[0], files)
    return summary


def conclude(run: Run) -> Document:
    """Write the report, summary and best controller into `run`, and return the summary."""
    summary, files = _render_report(run)
    _write_run_files(run, files)
    return summary


def _render_report(run: Run) -> tuple[Document, dict[str, bytes]]:
    """Return the summary, and the content of the report's files by name."""
    from mavevo.reporting.page import render  # Matplotlib is slow to import

    findings = Findings.of(run)
    summary, champion = findings.summary(), findings.best.champion
    files = {BEST_FILE: encode_json(champion.document())} if champion else {}
    return summary, files | {SUMMARY: encode_json(summary), REPORT: render(findings).encode()}


def _write_run_files(run: Run, files: dict[str, bytes]) -> None:
    for name, content in files.items():
        write_atomically(run.path / name, content)
