"""Fetching a file over HTTP, whole or not at all."""

import hashlib
import time
from pathlib import Path

from protsvm.base.errors import ProtsvmError
from protsvm.base.files import atomic
from protsvm.base.runtime import task, warn

PAUSES = (1.0, 4.0, 15.0)  # seconds before each further try
TIMEOUT = 60.0  # seconds of silence

_CHUNK = 1 << 16
_PASSING = (408, 429, 500, 502, 503, 504)


class _Failed(Exception):
    """A try that gave no usable file."""

    def __init__(self, reason: str, *, passing: bool) -> None:
        super().__init__(reason)
        self.passing = passing


def download(url: str, path: Path, sha256: str | None = None) -> None:
    """Save ``url`` as ``path``. What may be a passing fault is tried again."""
    pauses = iter(PAUSES)
    while True:
        try:
            return _try(url, path, sha256)
        except _Failed as failure:
            if not failure.passing or (pause := next(pauses, None)) is None:
                raise ProtsvmError(f"cannot fetch {url}: {failure}.") from failure
            warn(f"{url}: {failure}. Trying again in {pause:g} s.")
            time.sleep(pause)


def is_web_page(start: bytes) -> bool:
    """Whether a file begins as markup does, which none of the data files do."""
    return start.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"<")


def _try(url: str, path: Path, sha256: str | None) -> None:
    import requests

    # With no encoding on the way, the length that the server states is that of the file.
    headers, digest = {"Accept-Encoding": "identity"}, hashlib.sha256()
    with atomic(path, "wb") as file:
        try:
            with requests.get(url, headers=headers, stream=True, timeout=TIMEOUT) as answer:
                if not answer.ok:
                    reason = f"the server answered {answer.status_code} {answer.reason}"
                    raise _Failed(reason, passing=answer.status_code in _PASSING)
                length = answer.headers.get("Content-Length", "")
                total = int(length) if length.isdecimal() else None
                with task(f"Downloading {path.name}", total) as advance:
                    for chunk in answer.iter_content(_CHUNK):
                        if not file.tell() and is_web_page(chunk):
                            reason = "the server sent a web page in place of the file"
                            raise _Failed(reason, passing=False)
                        file.write(chunk)
                        digest.update(chunk)
                        advance(len(chunk))
        except requests.exceptions.ChunkedEncodingError as error:
            raise _Failed("the download was cut off", passing=True) from error
        except requests.exceptions.SSLError as error:
            raise _Failed(f"no secure connection ({error})", passing=False) from error
        except (requests.ConnectionError, requests.Timeout) as error:
            raise _Failed("the server does not answer", passing=True) from error
        except requests.RequestException as error:
            raise _Failed(str(error).rstrip("."), passing=False) from error
        if not file.tell():
            raise _Failed("the server sent an empty file", passing=True)
        if sha256 and digest.hexdigest() != sha256:
            raise _Failed(f"its SHA256 is {digest.hexdigest()}, not {sha256}", passing=False)
