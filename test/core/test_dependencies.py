"""The declared dependencies are tested, and rosdep covers the default optimiser."""

import os
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions, version
from xml.etree import ElementTree

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from support import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
REQUIREMENTS = [
    Requirement(text)
    for group in (PROJECT["dependencies"], *PROJECT["optional-dependencies"].values())
    for text in group
]


def test_every_requirement_has_a_lower_bound_that_the_jazzy_stack_installs():
    for requirement in REQUIREMENTS:
        (bound,) = requirement.specifier
        assert bound.operator == ">="
        if os.environ.get("MAVEVO_STACK") == "jazzy":
            assert Version(version(requirement.name)) == Version(bound.version), requirement


def test_default_optimizer_runs_with_only_the_libraries_in_package_xml(tmp_path):
    manifest = ElementTree.parse(ROOT / "src/mavevo_core/package.xml")
    keys = {
        canonicalize_name(key.text.removeprefix("python3-")) for key in manifest.iter("exec_depend")
    }
    unavailable = {canonicalize_name(r.name) for r in REQUIREMENTS} - keys | {"cmaes"}
    modules = [
        module
        for module, distributions in packages_distributions().items()
        if set(map(canonicalize_name, distributions)) <= unavailable
    ]
    assert "threadpoolctl" in modules
    script = (
        f"import sys; sys.modules.update(dict.fromkeys({modules})); import mavevo;"
        "mavevo.evolve('reach', out='out', generations=2, replicates=1, progress=False)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert (tmp_path / "out/report.html").exists()
