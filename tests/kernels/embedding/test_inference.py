import sys

import numpy as np
import pytest
from scipy.linalg import hadamard
from scipy.special import ndtr, softmax

import protsvm
from protsvm.io.encoded import encode
from protsvm.kernels.embedding import _steps, inference, summary
from protsvm.kernels.embedding.network import Network, _ByteDense

INT8_PATHS = [name for name in _steps.PATHS if _steps.Path(name).int8]


def cosines(a, b):
    return (a * b).sum(axis=-1) / np.linalg.norm(a, axis=-1) / np.linalg.norm(b, axis=-1)


@pytest.fixture(scope="module")
def texts(small):
    return [small[0][0].sequence, small[0][40].sequence, "MKXW", "G"]


@pytest.fixture(scope="module")
def expected(texts):
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    tokenizer = transformers.AutoTokenizer.from_pretrained(inference.MODEL)
    network = transformers.AutoModel.from_pretrained(inference.MODEL).eval()
    with torch.no_grad():
        runs = [
            network(**tokenizer(t, return_tensors="pt"), output_hidden_states=True) for t in texts
        ]
    return [run.hidden_states[inference.LAYER][0, 1:-1].numpy() for run in runs]


@pytest.fixture
def embedded(language_model, monkeypatch, tmp_path):
    """An empty cache, and the list of the sequences that go through the network."""
    seen, states = [], inference.states
    monkeypatch.setenv("PROTSVM_CACHE", str(tmp_path))
    monkeypatch.setattr(inference, "states", lambda s: seen.extend(s.strings()) or states(s))
    return seen


@pytest.mark.parametrize("name", _steps.PATHS)
def test_states_equal_those_of_transformers(name, language_model, texts, expected):
    path = _steps.Path(name)
    network = Network(language_model, inference.LAYER, path)
    for text, wanted in zip(texts, expected, strict=True):
        found = network.states(encode([text])[0])
        assert cosines(found.mean(axis=0), wanted.mean(axis=0)) > 0.999
        assert cosines(found, wanted).mean() > 0.999
        if not path.int8:
            np.testing.assert_allclose(found, wanted, atol=2e-3)


def test_the_route_of_a_gpu_gives_the_same_states_on_a_cpu(texts, expected, monkeypatch):
    monkeypatch.setattr(inference, "_has_gpu", lambda: True)
    monkeypatch.setattr("protsvm.kernels.embedding.network._FloatDense", None)
    monkeypatch.setenv("PROTSVM_ESM", "gpu")
    for found, wanted in zip(inference.states(encode(texts)), expected, strict=True):
        np.testing.assert_allclose(found, wanted, atol=2e-3)


@pytest.mark.parametrize("name", _steps.PATHS)
@pytest.mark.parametrize(("count", "sharpness"), [(1, 1), (33, 5), (1024, 0), (1023, 1)])
def test_attention_holds_for_flat_and_sharp_weights(name, count, sharpness):
    random = np.random.default_rng(count)
    rows = random.normal(size=(count, 3, 2, 24)) * np.array([sharpness, 1, 1])[:, None, None]
    rows[:, 2] += 30
    angles = random.uniform(0, 7, (count, 12))
    q, k = (
        (rows[:, i, :, :12] + 1j * rows[:, i, :, 12:]) * np.exp(1j * angles[:, None])
        for i in (0, 1)
    )
    weights = softmax(
        np.log(2) * np.einsum("ihd,jhd->hij", q, k.conj(), optimize=True).real, axis=2
    )
    wanted = (weights @ rows[:, 2].swapaxes(0, 1)).swapaxes(0, 1).reshape(count, -1)
    out = np.empty((count, 48), np.float32)
    turns = np.hstack([np.cos(angles), np.sin(angles)]).astype(np.float32)
    _steps.Path(name).attend(rows.reshape(count, -1).astype(np.float32), turns, out)
    np.testing.assert_allclose(out, wanted, atol=0.15 if name == "vnni" else 1e-3)


@pytest.mark.parametrize("name", INT8_PATHS)
@pytest.mark.parametrize("count", [1, 6, 47])
def test_int8_products_do_not_overflow_when_inputs_are_parallel_to_weights(name, count):
    random, rotation = np.random.default_rng(count), hadamard(_steps.ROTATION)
    rotated = random.normal(size=(48, 96))
    rotated[::3] = np.sign(rotated[::3])  # the longest that the range allows
    rotated[1::3] = np.arange(96) < 2  # the largest pair
    weights = np.float32(rotated.reshape(-1, len(rotation)) @ rotation).reshape(48, -1)
    rows = weights[:count] * np.float32(random.choice([-50, 0.1], (count, 1)))
    rows[5:6] = 0
    bias, out = np.float32(random.normal(size=48)), np.empty((count, 48), np.float32)
    _ByteDense(weights, bias, _steps.Path(name))(rows, out)
    most = np.outer(np.linalg.norm(rows, axis=1), np.linalg.norm(weights, axis=1))
    assert (np.abs(out - rows @ weights.T - bias) <= 0.03 * most + 1e-6).all()


@pytest.mark.parametrize("name", _steps.PATHS)
def test_gelu(name):
    values = np.append(np.linspace(-9, 9, 1598), [-1e6, 1e6]).astype(np.float32)[None]
    wanted = values * ndtr(values.astype(np.float64))
    _steps.Path(name).gelu(values)
    np.testing.assert_allclose(values, wanted, atol=2e-6)


def test_a_summary_depends_on_its_own_sequence_alone(embedded, texts):
    together = summary.summarise(encode([*texts, "", texts[1]]), keep=False)
    with protsvm.use_threads(1):
        alone = summary.summarise(encode([texts[1]]), keep=False)
    np.testing.assert_array_equal(together.points[[1, 5]], alone.points[[0, 0]])
    np.testing.assert_array_equal(together.vectors[-len(texts[1]) :], alone.vectors)
    assert embedded.count(texts[1]) == 2


def test_a_long_protein_is_covered_to_its_end(language_model, small):
    text = "".join(record.sequence for record in small[0])[:1100]
    whole, end = inference.states(encode([text, text[-1022:]]))
    assert len(whole) == 1100
    np.testing.assert_array_equal(whole[-500:], end[-500:])


def test_an_interrupted_run_resumes(embedded, small, monkeypatch):
    sequences = encode([record.sequence[:30] for record in small[0][:6]])
    pack, calls = summary._pack, iter(range(99))

    def interrupted(*arguments):
        if next(calls) == 4:
            raise KeyboardInterrupt
        return pack(*arguments)

    monkeypatch.setattr(summary, "_BLOCK", dict.fromkeys(summary._BLOCK, 1))
    monkeypatch.setattr(summary, "_pack", interrupted)
    with protsvm.use_threads(1), pytest.raises(KeyboardInterrupt):
        summary.summarise(sequences, keep=True)
    embedded.clear()
    resumed = summary.summarise(sequences, keep=True)
    assert embedded == sequences.strings()[4:]
    monkeypatch.setattr(summary, "identity", lambda: "another projection")
    np.testing.assert_array_equal(summary.summarise(sequences, keep=True).vectors, resumed.vectors)
    assert len(embedded) == 8


@pytest.mark.skipif(not INT8_PATHS, reason="the processor has no int8 path")
def test_float32_can_be_forced_and_has_a_cache_of_its_own(embedded, monkeypatch):
    points = []
    for name in ("int8", "float32"):
        monkeypatch.setenv("PROTSVM_ESM", name)
        assert inference.steps().int8 == (name == "int8")
        points.append(summary.summarise(encode(["MKVLATGGHWPPLK"]), keep=True).points[0])
    assert len(embedded) == 2
    assert 0.98 < cosines(*np.float64(points)) < 1 - 1e-7


def test_each_compiled_path_has_a_cache_of_its_own(embedded, monkeypatch):
    for path in [_steps.Path(name) for name in _steps.PATHS] * 2:
        monkeypatch.setattr(inference, "steps", lambda path=path: path)
        summary.summarise(encode(["MKVLATGG"]), keep=True)
    assert len(embedded) == len(_steps.PATHS)


def test_errors_say_what_to_do(embedded, monkeypatch, tmp_path):
    def fails(pattern):
        with pytest.raises(protsvm.ProtsvmError, match=pattern):
            summary.summarise(encode(["MKV"]), keep=True)

    monkeypatch.setenv("PROTSVM_ESM_FOLDER", str(tmp_path))
    fails("must hold config.json")
    monkeypatch.setenv("PROTSVM_ESM_FOLDER", str(tmp_path / "missing"))
    fails("is not a folder")
    monkeypatch.setenv("PROTSVM_ESM_FOLDER", str(tmp_path))
    monkeypatch.setitem(sys.modules, "safetensors", None)
    fails(r'pip install "\.\[sensitive\]"')
    (store,) = tmp_path.glob("esm/*.sqlite")
    store.write_text("no database" * 99)
    fails("Delete it")
    monkeypatch.setenv("PROTSVM_ESM", "int4")
    fails("this machine has .*float32")


def test_a_folder_serves_without_the_hub(language_model, monkeypatch):
    def offline(*arguments, **options):
        raise OSError("no network")

    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    inference._folder.cache_clear()
    with pytest.raises(protsvm.ProtsvmError, match=r"OSError.*PROTSVM_ESM_FOLDER"):
        inference.weights()
    monkeypatch.setenv("PROTSVM_ESM_FOLDER", str(language_model))
    assert inference.weights() == language_model
