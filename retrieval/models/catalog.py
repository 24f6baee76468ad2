"""The local models, and where their prepared files are."""

from dataclasses import dataclass
from pathlib import Path

GRAPH, WORDS, VOCABULARY = "graph.onnx", "words.npy", "sentencepiece.bpe.model"
# Raised whenever the prepared files change, so that old ones are rebuilt.
_FORMAT = 1


@dataclass(frozen=True)
class LocalModel:
    repository: str
    revision: str

    def folder_in(self, models_dir: Path) -> Path:
        """It appears, whole, only when the model is ready."""
        return models_dir / f"{self.repository.rpartition('/')[2]}-{self.revision[:8]}-v{_FORMAT}"


RERANKER = LocalModel(
    "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1", "1427fd652930e4ba29e8149678df786c240d8825"
)
EMBEDDER = LocalModel(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
)
