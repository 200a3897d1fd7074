import logging
import random
import shutil
import subprocess
import traceback
import warnings
from itertools import repeat

import pytest
from publishers import serve

from protsvm import ProtsvmError
from protsvm.base.download import download

CONTENT = random.Random(0).randbytes(2**21).hex().encode()

pytestmark = pytest.mark.filterwarnings("ignore::protsvm.ProtsvmWarning")


@pytest.fixture
def fetch(server, tmp_path):
    """Fetch ``CONTENT`` through some mishaps, and give what was saved."""

    def run(mishaps=(), site=server, url=None):
        (site.folder / "file").write_bytes(CONTENT)
        site.mishaps["file"], saved = iter(mishaps), tmp_path / "saved"
        try:
            download(url or site.url + "file", saved)
        except ProtsvmError:
            assert not saved.exists()
            raise
        return saved.read_bytes()

    return run


@pytest.fixture
def secure(server, tmp_path, monkeypatch):
    """A site with a certificate of its own making, which is trusted."""
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")
    words = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=a"
    words += " -addext subjectAltName=IP:127.0.0.1 -keyout - -out -"
    pem = tmp_path / "site.pem"
    pem.write_bytes(subprocess.run(words.split(), check=True, capture_output=True).stdout)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(pem))
    with serve(tmp_path / "secure", pem) as site:
        yield site


def test_a_download_goes_on_for_as_long_as_it_gets_further(fetch, server):
    assert fetch(["cut"] * 6) == CONTENT
    starts = [f"bytes={len(CONTENT) - (len(CONTENT) >> n)}-" for n in range(1, 7)]
    assert [each["Range"] for each in server.headers] == [None, *starts]


def test_parts_of_two_versions_are_not_joined(fetch, server):
    def mishaps():
        yield "cut"
        (server.folder / "file").write_bytes(CONTENT[::-1])

    assert fetch(mishaps()) == CONTENT[::-1]


@pytest.mark.parametrize("resumes", [True, False])
@pytest.mark.parametrize("cuts", [0, 1])
def test_an_end_with_no_length_is_checked(fetch, server, resumes, cuts):
    server.resumes = resumes
    assert fetch(["silently cut"] * cuts + ["no length"] * 9) == CONTENT
    assert len(server.asked) == 2 + (cuts and not resumes)


@pytest.mark.parametrize("status", [202, 203, 204, 206, 300, 304, 416])
def test_only_a_whole_file_is_a_file(fetch, status):
    reply = status, {"Content-Range": "bytes 0-5/6"}
    with pytest.raises(ProtsvmError, match=f"answered {status}"):
        fetch(repeat(reply))


def test_a_part_from_elsewhere_is_refused(fetch):
    with pytest.raises(ProtsvmError, match="206"):
        fetch(["cut", (206, {"Content-Range": f"bytes 0-5/{len(CONTENT) // 2 + 6}"})])


def test_the_servers_wait_is_kept(fetch, monkeypatch):
    waits = []
    monkeypatch.setattr("time.sleep", waits.append)
    asks = [(429, {"Retry-After": "70"}), (503, {"Retry-After": "soon"}), 202]
    assert fetch(asks) == CONTENT
    assert waits == [70]


def test_a_wait_of_hours_is_an_error(fetch, monkeypatch):
    monkeypatch.setattr("time.sleep", None)
    with pytest.raises(ProtsvmError, match="wait of 7,200 s"):
        fetch([(503, {"Retry-After": "7200"})])


def test_a_broken_secure_connection_is_resumed(fetch, secure):
    with pytest.warns(match="secure connection broke"):
        assert fetch(["garbled"], secure) == CONTENT
    assert secure.headers[1]["Range"]


def test_an_unknown_certificate_is_refused_at_once(fetch, secure, monkeypatch, recwarn):
    monkeypatch.delenv("REQUESTS_CA_BUNDLE")
    with pytest.raises(ProtsvmError, match=r"self.signed.*REQUESTS_CA_BUNDLE"):
        fetch([], secure)
    assert not [each for each in recwarn if "again" in str(each.message)]


def all_that_is_said(fetch, caplog, mishaps, url):
    caplog.set_level(logging.DEBUG)
    with (
        warnings.catch_warnings(record=True, action="always") as said,
        pytest.raises(ProtsvmError) as error,
    ):
        fetch(mishaps, url=url)
    warned = (str(each.message) for each in said)
    return "".join([caplog.text, *traceback.format_exception(error.value), *warned])


@pytest.mark.parametrize(
    ("secret", "words"),
    [
        ("user:hunter2", "503"),
        ("hunter2", "503"),
        ("user:a@hunter2", "503"),
        ("user:hunter2/a", "%2F"),
        ("user:hunter2#a", "%2F"),
        ("user:hunter2\u20ac", "not valid"),
    ],
)
def test_no_password_is_shown(fetch, server, caplog, secret, words):
    url = server.url.replace("//", f"//{secret}@") + "file"
    text = all_that_is_said(fetch, caplog, repeat(503), url)
    assert words in text
    assert "hunter2" not in text


@pytest.mark.parametrize("scheme", ["http", "https"])
@pytest.mark.parametrize(
    ("secret", "words", "tries"), [("hunter2", "the proxy asks", 1), ("hunter2/a", "proxy's", 0)]
)
def test_a_proxy_is_named_and_its_password_is_not(
    fetch, server, caplog, monkeypatch, scheme, secret, words, tries
):
    monkeypatch.setenv("no_proxy", "none.invalid")
    monkeypatch.setenv(f"{scheme}_proxy", server.url.replace("//", f"//user:{secret}@"))
    text = all_that_is_said(fetch, caplog, repeat(407), server.url.replace("http", scheme) + "file")
    assert words in text
    assert "hunter2" not in text
    assert len(server.asked) == tries
