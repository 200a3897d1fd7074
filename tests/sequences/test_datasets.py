import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from protsvm.sequences import datasets

CONTENT = b">a\nMKV\n"


@pytest.fixture
def published(tmp_path, monkeypatch):
    """The file behind the only data set, which a server on loopback publishes."""
    (tmp_path / "site").mkdir()
    server = HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    )
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}/"
    toy = datasets.Dataset("A toy", url, {"a.fa": hashlib.sha256(CONTENT).hexdigest()})
    monkeypatch.setattr(datasets, "DATASETS", {"toy": toy})
    monkeypatch.setenv("PROTSVM_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PROTSVM_DATA", str(tmp_path / "local"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield tmp_path / "site" / "a.fa"
    server.shutdown()
    server.server_close()


def test_a_set_is_fetched_once(cli, published, tmp_path):
    published.write_bytes(CONTENT)
    assert cli("datasets").table.folder.tolist() == ["not fetched"]
    folder = tmp_path / "cache" / "datasets" / "toy"
    assert cli("datasets", "toy").out.strip() == str(folder)
    published.unlink()
    assert cli("datasets", "toy").status == 0
    assert (folder / "a.fa").read_bytes() == CONTENT


def test_a_wrong_or_missing_download_is_refused(cli, published, tmp_path):
    assert cli("datasets", "toy").refused("404")
    published.write_bytes(b"<html>moved</html>")
    assert cli("datasets", "toy").refused("SHA256")
    assert not list((tmp_path / "cache").rglob("a.fa"))
    assert cli("datasets", "other").refused("There are toy", 2)


def test_local_data_comes_first(cli, published, tmp_path):
    (tmp_path / "local" / "toy").mkdir(parents=True)
    (tmp_path / "local" / "toy" / "a.fa").write_bytes(CONTENT)
    assert cli("datasets", "toy").out.strip() == str(tmp_path / "local" / "toy")


def test_the_pinned_checksums_are_those_of_the_published_files(data):
    assert [datasets.locate(name) for name in datasets.DATASETS] == [
        data / name for name in datasets.DATASETS
    ]
