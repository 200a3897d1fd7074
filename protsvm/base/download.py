"""Fetching a file over HTTP, whole or not at all."""

import re
import ssl
from http.client import responses
from pathlib import Path
from typing import IO

import requests
from urllib3 import BaseHTTPResponse, Retry
from urllib3.exceptions import InvalidHeader, MaxRetryError

from protsvm.base.errors import ProtsvmError
from protsvm.base.files import atomic
from protsvm.base.runtime import task, warn

RETRY = Retry(3, backoff_factor=4, status_forcelist=(202, 408, 429, 500, 502, 503, 504))
"""For the tries in a row that get no further into the file."""
TIMEOUT = 60.0  # seconds of silence

_CHUNK = 1 << 16
_LONGEST_WAIT = 900  # seconds
_PROXY_REFUSES = "the proxy asks for a name and password (407). Check HTTPS_PROXY and HTTP_PROXY"


class NotThere(ProtsvmError):
    """The server does not offer the file."""


class _Failed(Exception):
    """A try that gave no usable file."""

    def __init__(self, reason: str, *, passing: bool, answer: BaseHTTPResponse | None = None):
        super().__init__(reason)
        self.passing, self.answer = passing, answer


def download(url: str, path: Path) -> None:
    """Save ``url`` as ``path``. After what may be a passing fault it goes on where it stopped."""
    # A password or a token may be in the address, and in whatever a library says of it or of a
    # proxy's. So no message quotes either, and no error has the library's as its cause.
    shown = path.name if re.search("[@?#]", url) else url
    with atomic(path, "w+b") as file:
        transfer, retry, furthest = _Transfer(url, file, f"Downloading {path.name}"), RETRY, 0
        while failure := transfer.attempt():
            if file.tell() > furthest:
                retry, furthest = RETRY, file.tell()
            status, wait = getattr(failure.answer, "status", 0), _asked_wait(failure.answer)
            then = f", and asks for a wait of {wait:,.0f} s" if wait else ""
            kind = NotThere if status in (403, 404, 410) else ProtsvmError
            error = kind(f"cannot fetch {shown}: {failure}{then}.")
            if not failure.passing or wait > _LONGEST_WAIT:
                raise error
            try:
                retry = retry.increment("GET")
            except MaxRetryError:
                raise error from None
            warn(f"{shown}: {failure}{then}. Trying again.")
            retry.sleep(failure.answer if wait else None)


def is_web_page(start: bytes) -> bool:
    """Whether a file begins as markup does, which none of the data files do."""
    return start.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"<")


class _Transfer:
    """The tries at one file."""

    def __init__(self, url: str, file: IO[bytes], title: str) -> None:
        self._url, self._file, self._title = url, file, title
        self._version: str | None = None
        """The server's mark on the content. Without one, a part cannot be joined to another."""
        self._closed_at: int | None = None
        """Where the last reply ended, if it had no way to say that the file ends there."""

    def attempt(self) -> _Failed | None:
        """Try to get the rest of the file."""
        try:
            if not (self._request() or self._request()):
                raise _Failed("the download was cut off", passing=True)
        except _Failed as failure:
            return failure
        except (requests.RequestException, ValueError) as error:
            return _explained(error)
        return None

    def _request(self) -> bool:
        """Whether the file is now known to be whole.

        A reply with no length ends as a broken one does. So its end is believed only when the
        server has nothing after it, or ends another reply in the same place.
        """
        file, headers = self._file, {"Accept-Encoding": "identity"}
        if resumed := bool(self._version and file.tell()):
            headers |= {"Range": f"bytes={file.tell()}-", "If-Range": str(self._version)}
        with requests.get(self._url, headers=headers, stream=True, timeout=TIMEOUT) as answer:
            status, header = answer.status_code, answer.headers.get
            part = re.fullmatch(r"bytes (\d+)-\d+/(\d+)", header("Content-Range", ""))
            if status == 416 and resumed:
                self._version = None
                return file.tell() == self._closed_at
            if status == 206 and resumed and part and int(part[1]) == file.tell():
                self._receive(answer)
                return file.tell() == int(part[2])
            if status != 200:
                said = f"the server answered {status} {responses.get(status, '')}".strip()
                reason = _PROXY_REFUSES if status == 407 else said
                raise _Failed(reason, passing=RETRY.is_retry("GET", status), answer=answer.raw)
            file.seek(0)
            file.truncate()
            tag = header("ETag", "W/")  # a weak tag does not promise the same bytes
            version = header("Last-Modified") if tag.startswith("W/") else tag
            self._version = None if header("Content-Encoding") else version
            bounded = answer.raw.length_remaining is not None or answer.raw.chunked
            self._receive(answer)
        if not file.tell():
            raise _Failed("the server sent an empty file", passing=True)
        earlier, self._closed_at = self._closed_at, file.tell()
        return bool(bounded or earlier == file.tell())

    def _receive(self, answer: requests.Response) -> None:
        with task(self._title, answer.raw.length_remaining) as advance:
            for chunk in answer.iter_content(_CHUNK):
                if not self._file.tell() and is_web_page(chunk):
                    raise _Failed("the server sent a web page in place of the file", passing=False)
                advance(self._file.write(chunk))


def _asked_wait(answer: BaseHTTPResponse | None) -> float:
    try:
        return (RETRY.get_retry_after(answer) or 0) if answer is not None else 0
    except InvalidHeader:
        return 0


def _explained(error: BaseException) -> _Failed:
    kinds, cause = requests.exceptions, error
    while cause.__context__ and not isinstance(cause, ssl.SSLError):
        cause = cause.__context__
    if isinstance(cause, ssl.SSLCertVerificationError):
        advice = "REQUESTS_CA_BUNDLE can name the authority that signed it"
        return _Failed(f"its certificate fails ({cause.verify_message}). {advice}", passing=False)
    if str(cause).startswith("Tunnel connection failed: 407"):
        return _Failed(_PROXY_REFUSES, passing=False)
    for kind, reason, passing in (
        (kinds.ProxyError, "the proxy does not connect to it", True),
        (kinds.SSLError, "the secure connection broke", True),
        (
            (kinds.ChunkedEncodingError, kinds.ContentDecodingError),
            "the download was cut off",
            True,
        ),
        ((kinds.ConnectionError, kinds.Timeout), "the server does not answer", True),
        (kinds.TooManyRedirects, "the server redirects in a circle", False),
    ):
        if isinstance(error, kind):
            return _Failed(reason, passing=passing)
    advice = "In a password, write a character such as / as %2F"
    return _Failed(f"its address or the proxy's is not valid. {advice}", passing=False)
