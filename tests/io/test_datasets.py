import hashlib

import pytest

from protsvm.io import datasets

CONTENT = b">a\nMKV\n"


@pytest.fixture
def published(server, tmp_path, monkeypatch):
    """The file behind the only data set, which a server on loopback publishes."""
    toy = datasets.Dataset("A toy", server.url, {"a.fa": hashlib.sha256(CONTENT).hexdigest()})
    monkeypatch.setattr(datasets, "DATASETS", {"toy": toy})
    monkeypatch.setenv("PROTSVM_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PROTSVM_DATA", str(tmp_path / "local"))
    return server.folder / "a.fa"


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
    published.write_bytes(CONTENT.lower())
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
