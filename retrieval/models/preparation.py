"""This module downloads a model and builds its files. It takes a gigabyte of memory, so no web process runs it."""

import json
import shutil
from pathlib import Path

import numpy as np
from filelock import FileLock
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

from retrieval.models.catalog import GRAPH, VOCABULARY, WORDS, LocalModel
from retrieval.models.graph import build_graph, word_table


def prepare(model: LocalModel, models_dir: Path) -> None:
    folder = model.folder_in(models_dir)
    if folder.exists():
        return
    models_dir.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if folder.exists():
            return
        # Kept until the end, so that a second attempt need not fetch a finished file again.
        downloads = Path(f"{folder}.download")
        for name in ("config.json", VOCABULARY, "model.safetensors"):
            hf_hub_download(model.repository, name, revision=model.revision, local_dir=downloads)
        build(downloads, downloads / "built")
        (downloads / "built").rename(folder)
        shutil.rmtree(downloads)


def build(checkpoint: Path, folder: Path) -> None:
    config = json.loads((checkpoint / "config.json").read_bytes())
    stored = load_file(checkpoint / "model.safetensors")
    weights = {name.removeprefix("roberta."): value for name, value in stored.items()}
    folder.mkdir(exist_ok=True)
    np.save(folder / WORDS, word_table(weights))
    (folder / GRAPH).write_bytes(build_graph(config, weights).SerializeToString())
    shutil.copy(checkpoint / VOCABULARY, folder)
