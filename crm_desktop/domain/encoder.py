"""A small local sentence encoder in ONNX form, run on one thread."""

import os
from pathlib import Path

# The sandbox allows no threads, and these libraries read their settings as they load.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ["TOKENIZERS_PARALLELISM"] = "false"
# The runtime would otherwise report its use to Microsoft.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

MODEL_FILE = "onnx/model_quantized.onnx"
TOKENIZER_FILE = "tokenizer.json"
_MOST_TOKENS = 128
_TOKENS_AT_ONCE = 256

Vector = NDArray[np.float32]


class Encoder:
    def __init__(self, folder: Path) -> None:
        """The folder holds `MODEL_FILE` and `TOKENIZER_FILE`, as the model's hub lays them out."""
        onnxruntime.disable_telemetry_events()  # Older Windows builds ignore the variable.
        tokenizer = Tokenizer.from_file(folder / TOKENIZER_FILE)
        tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=_MOST_TOKENS)
        self._tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(
            folder / MODEL_FILE, options, providers=["CPUExecutionProvider"]
        )
        self._inputs = [each.name for each in self._session.get_inputs()]

    def encode(self, text: str) -> Vector:
        """A unit vector. Text past the first 128 tokens is ignored."""
        return _unit_mean(self._token_vectors(text))

    def encode_spans(self, text: str, spans: list[tuple[int, int]]) -> list[Vector]:
        """A unit vector for each stretch of whole words, as they are meant in this text."""
        vectors = self._token_vectors(text)
        return [
            _unit_mean(vectors[self._position(text, start) : self._position(text, end)])
            for start, end in spans
        ]

    def tokens(self, text: str) -> list[int]:
        """The words and parts of words in a text, by their number in the vocabulary."""
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def encode_vocabulary(self) -> Vector:
        """A unit vector for each token by itself. It takes some seconds."""
        first, last = self._tokenizer.encode("").ids
        ids = np.array([(first, token, last) for token in range(self._tokenizer.get_vocab_size())])
        batches = np.array_split(ids, len(ids) // _TOKENS_AT_ONCE + 1)
        return np.array([_unit_mean(each) for batch in batches for each in self._run(batch)])

    def _position(self, text: str, offset: int) -> int:
        """The token at an offset. The first token marks the start, and the last the end."""
        return len(self._tokenizer.encode(text[:offset])) - 1

    def _token_vectors(self, text: str) -> Vector:
        # One text at a time: the int8 model scales a batch as a whole, so that a text's vector
        # would depend on its neighbours.
        vectors: Vector = self._run(np.array([self._tokenizer.encode(text).ids]))[0]
        return vectors

    def _run(self, ids: NDArray[np.int64]) -> Vector:
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        vectors: Vector = self._session.run(None, {name: inputs[name] for name in self._inputs})[0]
        return vectors


def _unit_mean(vectors: Vector) -> Vector:
    total: Vector = vectors.sum(axis=0)
    return total / max(float(np.linalg.norm(total)), 1e-9)
