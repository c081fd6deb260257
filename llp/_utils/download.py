"""Fetching data that does not ship with llp."""

import os
from pathlib import Path

from llp._utils.files import atomically, cache_folder
from llp.exceptions import DataUnavailableError


def download(url: str, sha256: str, filename: str, *, what: str, advice: str) -> Path:
    """The file `filename` in the cache, fetched from `url` if it is not there yet.

    Raises `DataUnavailableError` if that fails or `LLP_OFFLINE` forbids it. Its message calls the data
    `what`, and ends with `advice`.
    """
    import pooch

    path = cache_folder() / filename
    if path.exists():  # a file gets this name only after its hash is checked
        return path
    if os.environ.get("LLP_OFFLINE", "0") not in ("", "0"):
        raise DataUnavailableError(f"There is no copy of {what} here, and downloading is off. {advice}")
    fetch = pooch.HTTPDownloader(timeout=10, progressbar=True, chunk_size=1 << 20)
    failed = f"Downloading {what} failed"
    try:
        with atomically(path) as temporary:
            fetch(url, temporary, None)
            # pooch.retrieve would raise ValueError for a wrong hash, as it does for a wrong proxy setting.
            if pooch.file_hash(temporary) != sha256:
                raise DataUnavailableError(f"{failed} (its SHA-256 was not the expected one). {advice}")
    except (OSError, ValueError) as error:
        # Only the type is named: the error's text can hold a proxy's password.
        raise DataUnavailableError(f"{failed} ({type(error).__name__}). {advice}") from error
    return path
