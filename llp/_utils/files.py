"""The user's cache folder, and writing files safely."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4


def cache_folder() -> Path:
    """`LLP_CACHE`, or the system's usual place for caches."""
    import pooch

    return Path(os.environ.get("LLP_CACHE") or pooch.os_cache("llp")).expanduser()


@contextmanager
def atomically(path: Path) -> Iterator[Path]:
    """A temporary path to write to. It becomes `path` only if the block finishes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{uuid4().hex}{path.suffix}")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def move_together(moves: Iterable[tuple[Path, Path]]) -> None:
    """Rename each source to its target, which must be free. After a failure or a Ctrl-C, put all back."""
    begun = []
    try:
        for source, target in moves:
            begun.append((source, target))
            source.replace(target)
    except BaseException:
        for source, target in reversed(begun):
            if not os.path.lexists(source) and os.path.lexists(target):
                target.replace(source)
        raise
