"""Puts a run's findings into its family's page template."""

from collections.abc import Callable
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template
from matplotlib.ticker import EngFormatter

from mavevo.analysis.findings import Findings
from mavevo.documents import as_yaml
from mavevo.families import family_of
from mavevo.reporting import flight_page, forage_page, transfer
from mavevo.reporting.curves import curves
from mavevo.studies.paths import strip_directories

_CONTENT: dict[str, Callable[[Findings], dict[str, object]]] = {
    "gym": lambda findings: {"figure": curves(findings.results, [])},
    "flight": flight_page.content,
    "forage": forage_page.content,
}


def template(name: str) -> Template:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["steps"] = lambda count: EngFormatter()(float(f"{count:.3g}"))
    return templates.get_template(f"{name}.html.j2")


def render(findings: Findings) -> str:
    study = findings.run.study
    return template(study.family).render(
        findings=findings,
        study=study,
        manifest=findings.run.manifest,
        settings=as_yaml(strip_directories(study.document())),
        window=family_of(study).window,
        transfer_heads=transfer.HEADS,
        transfer_rows=[
            transfer.cells(row)
            for row in transfer.measured()
            if (row["measure"] == "success") == (study.family == "flight")
        ],
        **_CONTENT[study.family](findings),
    )
