"""The teacher gives the student its first weights, and its int8 graph labels pairs quickly."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import onnx
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from retrieval.models.catalog import GRAPH, RERANKER, VOCABULARY
from retrieval.models.local import Encoder
from retrieval.models.preparation import build
from training.distil.network import Batch


class Teacher:
    def __init__(self) -> None:
        config, _, checkpoint = (
            Path(hf_hub_download(RERANKER.repository, name, revision=RERANKER.revision))
            for name in ("config.json", VOCABULARY, "model.safetensors")
        )
        self.config = json.loads(config.read_bytes())
        self.weights = {name.removeprefix("roberta."): value for name, value in load_file(checkpoint).items()}
        self._scratch = TemporaryDirectory()
        folder = Path(self._scratch.name)
        build(checkpoint.parent, folder)
        model = onnx.load(folder / GRAPH)
        # The embeddings are normalised once and each layer twice, so every second one ends a layer.
        normalised = [node.output[0] for node in model.graph.node if node.op_type == "LayerNormalization"]
        model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in normalised[2::2])
        onnx.save(model, folder / GRAPH)
        self.encoder = Encoder(folder)

    def label(self, batch: Batch) -> tuple[Tensor, list[Tensor]]:
        """Return the logits, and the states after each layer."""
        outputs = [
            self.encoder.run(row[real].tolist()) for row, real in zip(batch.tokens, batch.real, strict=True)
        ]
        logits, *states = (
            pad_sequence(list(map(torch.from_numpy, each)), batch_first=True)
            for each in zip(*outputs, strict=True)
        )
        return logits.flatten(), states
