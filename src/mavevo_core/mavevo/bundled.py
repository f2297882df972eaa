"""The files that ship with mavevo, named as `bundled:NAME`."""

from os import PathLike, fspath
from pathlib import Path

from mavevo.settings import Place, choose

CONFIG = Path(__file__).parent / "config"
PREFIX = "bundled:"


def studies() -> dict[str, Path]:
    return {path.stem: path for path in sorted(CONFIG.glob("*.yaml"))}


def controllers() -> dict[str, Path]:
    return {path.stem: path for path in sorted(CONFIG.glob("controllers/*.json"))}


def arenas() -> dict[str, Path]:
    return {path.stem: path for path in sorted(CONFIG.glob("arenas/*.yaml"))}


def vehicles() -> dict[str, Path]:
    return {path.stem: path for path in sorted(CONFIG.glob("vehicles/*.yaml"))}


def sites() -> dict[str, Path]:
    return {path.stem: path for path in sorted(CONFIG.glob("sites/*.yaml"))}


def resolve(name: str, shipped: dict[str, Path], folder: Path = Path()) -> Path:
    """One of `shipped`, with or without the prefix, or else a file relative to `folder`."""
    return shipped.get(name.lower().removeprefix(PREFIX)) or folder / Path(name).expanduser()


def named(name: str, shipped: dict[str, Path], place: Place) -> Path:
    """As `resolve`, for a file that must be there."""
    if not (name and (path := resolve(name, shipped)).exists()):
        raise place.error(f"{name or 'nothing'} is not a file, nor one of {', '.join(shipped)}")
    return path


def locate(name: str | PathLike[str], shipped: dict[str, Path]) -> Path:
    text = fspath(name)
    if text.lower().startswith(PREFIX):
        return choose(shipped, text[len(PREFIX) :].lower(), Place(text))
    if text.lower() in shipped and not Path(text).exists():
        raise Place(text).error(f"no such file; did you mean {PREFIX}{text.lower()}?")
    return Path(text).expanduser()
