"""What the training scripts share: the files of examples, and the file of weights."""

import argparse
import json
from collections.abc import Callable
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any

from crm_desktop.domain.encoder import Encoder

_EXAMPLES = Path(__file__).with_name("examples")


def examples(name: str) -> list[str]:
    lines = (_EXAMPLES / name).read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def write_weights(
    weights: Traversable, train: Callable[[Encoder | None], dict[str, Any]], usage: str
) -> None:
    """Trains without an encoder, and with the one that the command line names."""
    parser = argparse.ArgumentParser(description=usage)
    parser.add_argument("encoder", type=Path)
    encoder = Encoder(parser.parse_args().encoder)
    models = {"words_only": train(None), "with_encoder": train(encoder)}
    Path(str(weights)).write_text(json.dumps(models, separators=(",", ":")) + "\n")
