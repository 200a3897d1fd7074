import io
import os
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pytest
from hypothesis import settings
from publishers import serve
from simulated import enzymes

import protsvm
from protsvm.align import _align
from protsvm.cli.app import main
from protsvm.io.sample import sample_path

settings.register_profile(
    "seeded",
    derandomize="PROTSVM_FUZZ" not in os.environ,
    max_examples=int(os.environ.get("PROTSVM_FUZZ", 100)),
    deadline=None,
    database=None,
)
settings.load_profile("seeded")


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def table(self):
        assert self.status == 0, self.err
        return read_table(io.StringIO(self.out))

    def refused(self, words, status=1):
        """Whether the command failed with one clear error that holds these words."""
        return self.status == status and "error: " in self.err.lower() and words in self.err


def read_table(source):
    return pd.read_csv(source, sep="\t", dtype=str, na_filter=False)


@pytest.fixture(scope="session")
def tsv():
    return read_table


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Run a command line in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        status = main([str(word) for word in words])
        return Result(status, *capsys.readouterr())

    return run


@pytest.fixture
def write(tmp_path):
    def write_file(name, content):
        if isinstance(content, dict):
            content = "".join(f">{header}\n{text}\n" for header, text in content.items())
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write_file


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A publisher's site, on loopback."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("protsvm.base.download.RETRY.backoff_factor", 0)
    with serve(tmp_path / "site") as site:
        yield site


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["PROTSVM_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def data():
    if "PROTSVM_DATA" not in os.environ:
        pytest.skip("PROTSVM_DATA does not name the folder of benchmark data")
    return Path(os.environ["PROTSVM_DATA"])


@pytest.fixture(scope="session")
def sample():
    return protsvm.load_sample()


@pytest.fixture(scope="session")
def queries():
    return protsvm.load_sample("queries")


@pytest.fixture(scope="session")
def small(sample):
    """Twelve short domains from each of four families."""
    families = ("a.1.1.2", "a.74.1.1", "b.1.2.1", "d.58.7.1")
    records = [
        record
        for family in families
        for record in [r for r, label in zip(*sample, strict=True) if label == family][:12]
    ]
    return records, [family for family in families for _ in range(12)]


@pytest.fixture(scope="session")
def small_fasta(small, tmp_path_factory):
    path = tmp_path_factory.mktemp("small") / "small.fa"
    path.write_text("".join(f">{r.id} {r.description}\n{r.sequence}\n" for r in small[0]))
    return path


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    """Model files for the bundled sample."""
    folder = tmp_path_factory.mktemp("models")
    for name, spec in (("alignment", "alignment()"), ("mismatch", "mismatch(5,1)")):
        words = ["train", sample_path("train"), "--kernel", spec, "-q", "-o", folder / name]
        assert main([str(word) for word in words]) == 0
    return {name: folder / name for name in ("alignment", "mismatch")}


@pytest.fixture(params=["alignment", "mismatch"])
def model(request, models):
    return models[request.param]


@pytest.fixture(scope="session")
def enzyme_models(tmp_path_factory):
    """Model files for ``simulated.enzymes``, one dense and two local."""
    folder, (sequences, cells, _) = tmp_path_factory.mktemp("enzymes"), enzymes()
    for name, method in (("dense", "dense"), ("ungapped", "local"), ("seeded", "local")):
        classifier = protsvm.ProteinClassifier(method=method, label_separator=";", hierarchy=".")
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("protsvm.train.plan.Size.seeded", name == "seeded")
            classifier.fit(sequences, cells).save(folder / name)
    return {path.name: path for path in folder.iterdir()}


@pytest.fixture(params=["dense", "ungapped", "seeded"])
def enzyme_model(request, enzyme_models):
    return enzyme_models[request.param]


@pytest.fixture(params=_align.PATHS)
def vector_path(request, monkeypatch):
    """Each instruction set that this machine has."""
    monkeypatch.setenv("PROTSVM_SIMD", request.param)


@pytest.fixture(scope="session")
def esm_model():
    pytest.importorskip("safetensors", reason="the sensitive extra is not installed")
    return "facebook/esm2_t6_8M_UR50D"


@pytest.fixture(scope="session")
def language_model():
    """The folder of the model that --sensitive uses."""
    from protsvm.kernels.embedding import inference

    pytest.importorskip("safetensors", reason="the sensitive extra is not installed")
    return inference.weights()
