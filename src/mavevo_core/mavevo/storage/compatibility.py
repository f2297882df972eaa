"""Decides whether a study may continue in an existing run folder."""

from collections.abc import Iterator
from pathlib import Path

from mavevo.documents import Document
from mavevo.errors import InputError
from mavevo.families import family_of, hash_rules
from mavevo.flight.fingerprint import list_rules
from mavevo.flight.tasks import FlightTask
from mavevo.replicate import Replicate
from mavevo.storage.run import Run, source_ancestry
from mavevo.studies.curriculum import Callback
from mavevo.studies.extension import changes
from mavevo.studies.model import Study
from mavevo.studies.unused_settings import clear_unused_settings
from mavevo.user_modules import hash_modules, list_imports

# What 0.3.0 computes. It stands in for `rules` in the manifests of releases that stored none.
LEGACY_RULES = {
    "terms": "69ddca455c09",
    "disturbances": "5c6fb0f5c3d3",
    "guard": "01f549aa6ac6",
    "team_guard": "c2112c33f641",
    "scoring": "2f7cefefe4d2",
}


def describe_rules(study: Study) -> Document:
    """Return the manifest's hashes of the model and of the user's modules that `study` runs."""
    names = [name for code in study.code() for name in list_imports(code.source())]
    names += study.list_env_modules()
    for stage in study.stages.values():
        names += [
            base.__module__ for part in (stage.task, stage.optimizer) for base in type(part).mro()
        ]
    return {
        "model": family_of(study).fingerprint(),
        "rules": hash_rules(study.family),
        "modules": hash_modules(names, [str(code.path.parent) for code in study.code()]),
    }


def check_compatibility(run: Run, study: Study, rules: Document) -> None:
    """Raise `InputError` unless `study` resumes or extends `run`. `rules` is `describe_rules`'s."""
    errors = list(dict.fromkeys(changes(run.study, study)))
    # Earlier releases stored settings that had no effect, and the user may have removed them.
    if errors and not any(changes(*map(clear_unused_settings, (run.study, study)))):
        errors = []
    if errors := errors or list(_compare_sources(run, study)):
        raise InputError(
            f"{run.path}: holds a different study ({'; '.join(errors)}). Only more replicates, "
            "generations, steps, architectures or treatments extend a run; use another folder"
        )
    if errors := list(_compare_rules(run, rules)):
        raise InputError(f"{run.path}: {'; '.join(errors)}; choose another folder")


def _compare_sources(run: Run, study: Study) -> Iterator[str]:
    """Yield an error if `start_from` names another run, and not the same one at a new path."""
    old_path, new_path = Path(run.study.start_from or ""), Path(study.start_from or "")
    if old_path == new_path or (old_path.name == new_path.name and not new_path.exists()):
        return
    for number in run.study.architectures:
        if run.inherited_path(number).exists():
            copy, source = run.inherited(number), source_ancestry(study, number)
            if _serialize(copy.replicates) != _serialize(source.replicates):
                yield f"start_from was {old_path} and is now {new_path}, which has other genomes"


def _serialize(replicates: list[Replicate]) -> list[tuple[int, bytes]]:
    return [(r.total_steps, r.champions.tobytes() + r.history.tobytes()) for r in replicates]


def _compare_rules(run: Run, rules: Document) -> Iterator[str]:
    manifest = run.manifest
    if manifest["model"] != rules["model"]:
        yield (
            f"was evolved under model {manifest['model']}, "
            f"and this mavevo computes model {rules['model']}"
        )
    stored_rules = manifest.get("rules") or _get_legacy_rules(manifest)
    for rule in _list_used_rules(run.study):
        if rule in stored_rules and stored_rules[rule] != rules["rules"][rule]:
            yield (
                f"was evolved under the {rule} rule {stored_rules[rule]}, "
                f"and this mavevo computes {rules['rules'][rule]}"
            )
    for name, stored_hash in manifest.get("modules", {}).items():
        if name not in rules["modules"]:
            yield f"was evolved with the module {name}, which is no longer found or imported"
        elif rules["modules"][name] != stored_hash:
            yield f"the module {name} has changed since the run began"


def _get_legacy_rules(manifest: Document) -> dict[str, str]:
    # In 0.1.0, guarded teammates flew through an aircraft that had arrived.
    if any(isinstance(v, dict) and v.get("mavevo") == "0.1.0" for v in manifest["versions"]):
        return LEGACY_RULES | {"team_guard": "of 0.1.0"}
    return LEGACY_RULES


def _list_used_rules(study: Study) -> list[str]:
    """Return the rules that some episode of `study` can depend on."""
    all_rules, used_rules = list(hash_rules(study.family)), set()
    for stage in study.stages.values():
        for task in stage.list_tasks():
            if not isinstance(task, FlightTask) or isinstance(stage.curriculum, Callback):
                return all_rules  # a callback can turn on any setting
            used_rules.update(list_rules(task))
    return [rule for rule in all_rules if rule in used_rules]
