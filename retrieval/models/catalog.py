"""This module names the local models and their prepared files."""

from dataclasses import dataclass
from pathlib import Path

GRAPH = "graph.onnx"
WORDS = "words.npy"
VOCABULARY = "sentencepiece.bpe.model"
# The reranker's student ships in the package. It uses the reranker's vocabulary and word vectors.
STUDENT_GRAPH = Path(__file__).with_name("student.onnx")
# So does the pointer, which goes on from the reranker's states.
POINTER_GRAPH = Path(__file__).with_name("pointer.onnx")
_FORMAT = 1  # Raise this whenever the prepared files change, so that old ones are rebuilt.


@dataclass(frozen=True)
class LocalModel:
    repository: str
    revision: str

    def folder_in(self, models_dir: Path) -> Path:
        """Return the model's folder, which exists only once the model is ready."""
        return models_dir / f"{self.repository.rpartition('/')[2]}-{self.revision[:8]}-v{_FORMAT}"


RERANKER = LocalModel(
    "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1", "1427fd652930e4ba29e8149678df786c240d8825"
)
EMBEDDER = LocalModel(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
)
EMBEDDED_TOKENS = 128  # The embedder was trained on no more.
