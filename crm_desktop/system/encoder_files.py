"""The default sentence encoder: inside an installed app, or fetched once into the cache."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from crm_desktop import CrmError
from crm_desktop.system.atomic_files import atomic_write
from crm_desktop.system.helper_programs import IS_FROZEN
from crm_desktop.system.paths import bundled, cache_dir

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
CHECKSUMS = {
    "tokenizer.json": "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
    "onnx/model_quantized.onnx": "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
}


def default_encoder_folder() -> Path:
    folder = bundled("encoder") if IS_FROZEN else cache_dir() / f"encoder-{REVISION[:12]}"
    return folder.resolve()


def installed_encoder() -> Path | None:
    """The default encoder's folder, if it is there. The sandbox may read it."""
    folder = default_encoder_folder()
    return folder if holds_encoder(folder) else None


def holds_encoder(folder: Path) -> bool:
    return all((folder / name).is_file() for name in CHECKSUMS)


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def download_encoder(progress: Callable[[str], None] = lambda _: None) -> Path:
    """Returns the default encoder's folder, fetching it first if need be."""
    folder = default_encoder_folder()
    if not holds_encoder(folder):
        progress("Downloading the model for search by meaning (23 MB, only this once)…")
        with tempfile.TemporaryDirectory() as downloads:
            for name in CHECKSUMS:
                _install(_download(name, downloads), folder / name, CHECKSUMS[name])
    return folder


def _download(name: str, folder: str) -> Path:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    try:
        from huggingface_hub import hf_hub_download
        from huggingface_hub.utils.tqdm import disable_progress_bars

        disable_progress_bars()
        # Without a token: one that the user keeps for other work is not ours to send.
        return Path(
            hf_hub_download(REPOSITORY, name, revision=REVISION, local_dir=folder, token=False)
        )
    except Exception as error:  # Its errors share no base class.
        raise CrmError(
            "Could not download the model for search by meaning from Hugging Face. "
            f"Check your connection. ({type(error).__name__})"
        ) from error


def _install(download: Path, target: Path, expected: str) -> None:
    if checksum(download) != expected:
        raise CrmError(f"The download of {target.name} is not the expected file, and was dropped.")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise CrmError(f"Cannot write to {target.parent}: {error.strerror}.") from error
    with atomic_write(target) as draft:
        shutil.copyfile(download, draft)
