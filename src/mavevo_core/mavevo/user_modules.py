"""Finds and hashes the modules that a user's code imports, without importing them."""

import ast
import hashlib
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

# A run may resume under other versions of these. The model's fingerprints cover mavevo.
_UNTRACKED_PACKAGES = sys.stdlib_module_names | {
    "__main__",
    "mavevo",
    "numpy",
    "scipy",
    "gymnasium",
}
_INSTALL_DIRECTORIES = {"site-packages", "dist-packages"}


def find_untrusted_module(names: Iterable[str], trusted_names: Collection[str]) -> str | None:
    """Return the first of `names` whose import would run code that the user has not chosen."""
    allowed_names = {*trusted_names, *sys.modules, "mavevo.envs"}
    return next((name for name in names if name not in allowed_names), None)


def hash_source(source: bytes) -> str:
    """Return a hash of `source` that does not depend on its line endings."""
    return hashlib.sha256(source.replace(b"\r\n", b"\n")).hexdigest()[:16]


def hash_modules(names: Iterable[str], directories: Sequence[str]) -> dict[str, str]:
    """Return the hash of each named module and of those that it imports, by module name.

    An installed package has one hash over all its Python files, and its imports are not followed.
    `directories` are searched after `sys.path`, because the user's code may add them to it. Names
    that are not modules are skipped.
    """
    hashes: dict[str, str] = {}
    pending_names, visited_names = list(names), set()
    while pending_names:
        for name, spec in _find_specs(pending_names.pop(), directories):
            if name in visited_names or not (spec.has_location and spec.origin):
                continue
            visited_names.add(name)
            path = Path(spec.origin)
            is_installed = not _INSTALL_DIRECTORIES.isdisjoint(path.parts)
            is_package = spec.submodule_search_locations is not None
            files = sorted(path.parent.rglob("*.py")) if is_installed and is_package else [path]
            source = b"".join(file.read_bytes() for file in files if file.is_file())
            hashes[name] = hash_source(source)
            if not is_installed and path.suffix == ".py":
                pending_names += list_imports(
                    source, name if is_package else name.rpartition(".")[0]
                )
    return dict(sorted(hashes.items()))


def list_imports(source: bytes, package: str = "") -> list[str]:
    """Return every dotted name that `source`, a module of `package`, may import.

    This includes imports inside functions, and calls such as `import_module("name")`.
    """
    try:
        nodes = ast.walk(ast.parse(source))
    except (SyntaxError, ValueError):
        return []  # running the source reports the error with its line
    names = []
    for node in nodes:
        match node:
            case ast.Import():
                names += [alias.name for alias in node.names]
            case ast.ImportFrom():
                parent = package.rsplit(".", node.level - 1)[0] if node.level else ""
                module = ".".join(filter(None, [parent, node.module]))
                names += [f"{module}.{alias.name}" for alias in node.names]
            case ast.Call(
                func=ast.Name("import_module" | "__import__") | ast.Attribute(attr="import_module"),
                args=[ast.Constant(str(name)), *_],
            ):
                names.append(name)
    return names


def _find_specs(dotted_name: str, directories: Sequence[str]) -> Iterator[tuple[str, ModuleSpec]]:
    """Yield the name and spec of each module along `dotted_name`, the top-level package first."""
    name, *parts = dotted_name.split(".")
    if not name or name in _UNTRACKED_PACKAGES:
        return
    spec = next(filter(None, (finder.find_spec(name, None) for finder in sys.meta_path)), None)
    spec = spec or PathFinder.find_spec(name, directories)
    while spec:
        yield name, spec
        if not (parts and spec.submodule_search_locations):
            return
        part = parts.pop(0)
        # `importlib.util.find_spec` would import the parent package.
        name, spec = (
            f"{name}.{part}",
            PathFinder.find_spec(part, [*spec.submodule_search_locations]),
        )
