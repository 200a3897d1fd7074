import json
import shutil
import sys
import traceback

import numpy as np
import pytest

import protsvm
from protsvm.io.encoded import encode
from protsvm.kernels.embedding import inference
from protsvm.kernels.embedding.checkpoint import Checkpoint
from protsvm.kernels.embedding.windows import windows as cover


@pytest.mark.parametrize("length", [1, 1022, 1023, 1789, 5000, 35_000])
def test_windows_count_each_residue_once(length):
    windows = cover(length)
    assert [i for w in windows for i in range(w.keep_start, w.keep_stop)] == list(range(length))
    assert all(w.start <= w.keep_start < w.keep_stop <= w.stop <= w.start + 1022 for w in windows)


def plain_vectors(network, vocabulary, strings):
    """By Transformers, the independent reference."""
    import torch

    tokens, vectors = vocabulary.read_text().split(), []
    for text in strings:
        numbers = torch.tensor([[tokens.index(each) for each in ("<cls>", *text, "<eos>")]])
        with torch.no_grad():
            layers = network.eval()(numbers, output_hidden_states=True).hidden_states
        upper = torch.cat(layers[(len(layers) - 1) // 2 :])
        vectors.append(upper[:, 1:-1].mean(dim=(0, 1)).numpy())
    return np.array(vectors)


@pytest.fixture(scope="module")
def files(esm_model):
    return Checkpoint(esm_model, None, "").folder


def test_values_equal_a_plain_use_of_the_model(esm_model, files, small):
    transformers = pytest.importorskip("transformers")
    strings = [record.sequence for record in small[0][::8]]
    network = transformers.AutoModel.from_pretrained(files)
    vectors = plain_vectors(network, files / "vocab.txt", strings)
    points = vectors / np.std(vectors[:4], axis=0)
    expected = np.exp(-((points[:, None] - points) ** 2).mean(axis=2))
    np.testing.assert_allclose(
        protsvm.esm(esm_model).fit(strings[:4]).gram(strings), expected, atol=1e-3
    )


@pytest.mark.parametrize(
    ("head", "layers", "kind", "gpu"),
    [(64, 3, "float16", False), (128, 1, "bfloat16", False), (32, 2, "float32", True)],
)
def test_any_size_and_storage_serves(files, tmp_path, monkeypatch, head, layers, kind, gpu):
    """Small random models with the heads of the large ones, saved in several files."""
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    torch.manual_seed(0)
    sizes = {"hidden_size": 2 * head, "num_attention_heads": 2, "intermediate_size": 48}
    config = transformers.EsmConfig.from_pretrained(
        files, **sizes, num_hidden_layers=layers, token_dropout=gpu
    )
    network = transformers.EsmModel(config)
    for values in network.parameters():
        values.data += 0.1 * torch.randn_like(values)
    network.to(getattr(torch, kind)).save_pretrained(tmp_path, max_shard_size="50KB")
    shutil.copy(files / "vocab.txt", tmp_path)
    strings = ["MKVLATGGHWXPPLK" * 5, "G"]
    expected = plain_vectors(network.float(), files / "vocab.txt", strings)
    if gpu:
        monkeypatch.setattr(inference, "_has_gpu", lambda: True)
        monkeypatch.setattr("protsvm.kernels.embedding.network._FloatDense", None)
    np.testing.assert_allclose(protsvm.esm(tmp_path).vectors(encode(strings)), expected, atol=1e-4)


def test_the_end_of_a_long_protein_counts_and_vectors_are_cached(esm_model, small, monkeypatch):
    head = "".join(record.sequence for record in small[0])[:1100]
    proteins, kernel = [head + "W" * 50, head + "D" * 50], protsvm.esm(esm_model)
    gram = kernel.gram(proteins)
    assert gram[0, 1] < 1 - 1e-5
    monkeypatch.setattr(inference, "_network", None)
    np.testing.assert_array_equal(kernel.gram(proteins), gram)


def test_a_folder_serves_as_well_as_a_name_and_without_pytorch(esm_model, files, monkeypatch):
    for name in ("torch", "transformers"):
        monkeypatch.setitem(sys.modules, name, None)
    strings = ["MKVLAT", "GGHW", "PPLK"]
    kernel, local = (protsvm.esm(model).fit(strings[:2]) for model in (esm_model, files))
    np.testing.assert_array_equal(local.gram(strings), kernel.gram(strings))
    assert all('revision="' in str(each) for each in (kernel, local))
    with pytest.raises(protsvm.ProtsvmError, match="not revision 1f"):
        protsvm.esm(files, revision="1f").gram(strings)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"position_embedding_type": "absolute"}, "ESM-1"),
        ({"num_attention_heads": 1}, "sizes"),
        ({"num_attention_heads": 10}, "inv_freq has the shape"),
        ({"intermediate_size": 640}, "has the shape"),
        ({"num_hidden_layers": 7}, "layer.6"),
    ],
)
def test_a_folder_of_another_model_is_refused(files, tmp_path, change, words):
    for name in ("vocab.txt", "model.safetensors"):
        shutil.copy(files / name, tmp_path)
    config = json.loads((files / "config.json").read_text())
    (tmp_path / "config.json").write_text(json.dumps(config | change))
    with pytest.raises(protsvm.ProtsvmError, match=f"not hold an ESM-2 model.*{words}"):
        protsvm.esm(tmp_path).gram(["MKV"])


def test_the_hub_may_hold_several_files_and_its_errors_are_not_quoted(tmp_path, monkeypatch):
    pytest.importorskip("huggingface_hub")
    index = {"weight_map": {"a": "1.safetensors", "b": "2.safetensors"}}
    (tmp_path / "model.safetensors.index.json").write_text(json.dumps(index))
    there, secret = {"model.safetensors.index.json", "config.json", "vocab.txt"}, "hunter2"

    def fetch(model, name, revision):
        if name not in there:
            raise OSError(f"no answer from http://user:{secret}@proxy")
        return tmp_path / name

    monkeypatch.setattr("huggingface_hub.hf_hub_download", fetch)
    with pytest.raises(protsvm.ProtsvmError, match="cannot fetch") as error:
        protsvm.esm("an/other").gram(["MKV"])
    assert secret not in "".join(traceback.format_exception(error.value))
    there.update(index["weight_map"].values())
    assert Checkpoint("an/other", None, "").folder == tmp_path


def test_without_the_extra_the_error_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "safetensors", None)
    with pytest.raises(protsvm.ProtsvmError, match=r'pip install "\.\[sensitive\]"'):
        protsvm.esm().gram(["MKV"])


def test_models_that_share_a_revisions_name_do_not_share_vectors(esm_model):
    kernels = [protsvm.esm(name, revision="main") for name in (esm_model, inference.MODEL)]
    widths = [kernel.fit(["MKVLAT", "GGHW"]).scaling.shape[1] for kernel in kernels]
    assert widths == [320, 480]
    assert kernels[0].table_name() != kernels[1].table_name()


def test_a_folders_settings_are_part_of_its_identity(tmp_path):
    identities = set()
    for text in ('{"token_dropout": true}', '{"token_dropout": false}'):
        (tmp_path / "config.json").write_text(text)
        identities.add(protsvm.esm(tmp_path).table_name())
    assert len(identities) == 2
