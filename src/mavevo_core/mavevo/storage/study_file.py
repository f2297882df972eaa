"""A run folder's study.yaml, which is replaced only while it is as mavevo wrote it."""

import logging
from pathlib import Path

from mavevo.documents import Document, as_yaml, parse_yaml, tidy
from mavevo.errors import InputError
from mavevo.storage.atomic import write_atomically

log = logging.getLogger(__name__)

STUDY_FILE, RESOLVED_STUDY_FILE = "study.yaml", "study.resolved.yaml"


def write_study_file(directory: Path, document: Document, previous_document: Document) -> None:
    """Write `document` as study.yaml, or as study.resolved.yaml if the user has edited that.

    `previous_document` is the study that the folder held until now.
    """
    for path in directory / STUDY_FILE, directory / RESOLVED_STUDY_FILE:
        if _is_generated(path, document, previous_document):
            write_atomically(path, as_yaml(document).encode())
            return
        log.warning("%s has been edited, so it is not updated with the resolved study", path)


def _is_generated(path: Path, *documents: Document) -> bool:
    """Return whether `path` is absent, or holds one of `documents` and no comment."""
    if path.is_symlink() or not path.is_file():
        return not path.exists(follow_symlinks=False)
    content = path.read_bytes()
    for document in documents:
        generated = as_yaml(document).encode()
        # Line wrapping and anchors vary between releases and versions of ruamel.yaml.
        if content == generated or (
            content.count(b"#") == generated.count(b"#") and _has_values(content, document)
        ):
            return True
    return False


def _has_values(content: bytes, document: Document) -> bool:
    try:
        return bool(parse_yaml(content, STUDY_FILE) == tidy(document, STUDY_FILE))
    except InputError:
        return False
