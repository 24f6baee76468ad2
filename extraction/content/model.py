"""A small network gives each block its chance of being content."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from onnxruntime import InferenceSession, SessionOptions

from extraction.content.features import features_of, matrix_of
from extraction.content.head import Head
from extraction.content.structure import Structure
from extraction.content.terms import Floats, Integers
from extraction.content.wording import Features

MODEL_FILE = Path(__file__).with_name("model.onnx")


class Evidence(NamedTuple):
    """A block is judged by its own features, its two neighbours' and the mean of each group that it is in."""

    features: Features
    groups: Integers  # A row for each way of grouping, numbering the groups from 0.
    shares: NDArray[np.float32]  # For each way of grouping, the block's weight in its group's mean.


def evidence_of(structure: Structure, head: Head) -> Evidence:
    features = features_of(structure.outline, structure, head)
    weights = np.sqrt(features["size"])
    groupings = (
        (structure.home, weights),
        (structure.kin[structure.box_of], weights),
        (np.zeros_like(structure.home), features["clean_prose"] + 1),
        (np.cumsum(features["is_heading"] > 0), weights),
    )
    groups = [np.cumsum(np.bincount(keys) > 0)[keys] - 1 for keys, _ in groupings]
    shares = [weight / np.bincount(keys, weight)[keys] for keys, weight in groupings]
    return Evidence(features, np.array(groups), np.array(shares, np.float32))


class Model:
    def __init__(self, source: Path | bytes = MODEL_FILE) -> None:
        options = SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1  # Each core has a worker of its own.
        options.enable_cpu_mem_arena = False  # It would keep what the largest page took.
        self._session = InferenceSession(source, options, providers=["CPUExecutionProvider"])
        self.feature_names: list[str] = self._session.get_modelmeta().custom_metadata_map["features"].split()

    def chances(self, evidence: Evidence) -> Floats:
        inputs = {
            "features": matrix_of(evidence.features),
            "groups": evidence.groups,
            "shares": evidence.shares,
        }
        return np.asarray(self._session.run(None, inputs)[0], np.float64)


@cache
def shipped_model() -> Model:
    return Model()
