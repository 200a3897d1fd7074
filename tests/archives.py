"""Model files that are changed, and whose checksums still hold."""

import json
import zipfile
import zlib

import numpy as np


def contents(path):
    """The manifest and the arrays, read as ``docs/formats.md`` describes them."""
    with zipfile.ZipFile(path) as archive:
        manifest = json.loads(archive.read("manifest.json"))
        arrays = {
            name: np.frombuffer(archive.read(name), entry["dtype"]).reshape(entry["shape"]).copy()
            for name, entry in manifest.pop("arrays").items()
        }
    return manifest, arrays


def rewritten(source, path, change):
    """A copy of a model, after ``change(manifest, arrays)``."""
    (manifest, arrays), listed = contents(source), {}
    change(manifest, arrays)
    with zipfile.ZipFile(path, "w") as archive:
        for name, array in arrays.items():
            digest = zlib.crc32(array.tobytes())
            listed[name] = {"dtype": array.dtype.str, "shape": array.shape, "crc32": digest}
            archive.writestr(name, array.tobytes())
        archive.writestr("manifest.json", json.dumps({"arrays": listed, **manifest}))
    return path
