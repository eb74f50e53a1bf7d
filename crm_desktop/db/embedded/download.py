"""The process that installs conda-forge's PostgreSQL into a folder."""

import asyncio
import os
import shutil
import sys
from pathlib import Path

from rattler import Client, Gateway, VirtualPackage, install, solve
from rattler.exceptions import GatewayError
from rattler.networking import RetryMiddleware

from crm_desktop.db.embedded.binaries import DOWNLOAD_FAILED, MAJOR_VERSION

# Indexes on text are stored in ICU's order, which another major version of ICU may change.
PACKAGES = (f"postgresql {MAJOR_VERSION}.*", "icu 78.*")
TIMEOUT_SECONDS = 600


async def fetch(prefix: Path, downloads: Path) -> None:
    client = Client([RetryMiddleware(2)], timeout=TIMEOUT_SECONDS)
    packages = await solve(
        ["conda-forge"],
        PACKAGES,
        gateway=Gateway(cache_dir=downloads / "index", client=client),
        virtual_packages=VirtualPackage.detect(),
    )
    await install(
        packages, prefix, cache_dir=downloads / "packages", client=client, show_progress=False
    )


def main(prefix: Path) -> int:
    downloads = prefix.with_suffix(".downloads")
    for unfinished in (prefix, downloads):
        shutil.rmtree(unfinished, ignore_errors=True)
    try:
        asyncio.run(fetch(prefix, downloads))
    except Exception as error:
        reason = " ".join(str(error).split())
        print(reason.rpartition("Caused by: ")[2], file=sys.stderr, flush=True)
        offline = isinstance(error, GatewayError) or "failed to fetch" in reason
        return DOWNLOAD_FAILED if offline else 1
    finally:
        shutil.rmtree(downloads, ignore_errors=True)
    return 0


if __name__ == "__main__":
    os._exit(main(Path(sys.argv[1])))  # Rattler's threads may outlive the interpreter's shutdown.
