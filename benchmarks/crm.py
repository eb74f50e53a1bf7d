"""CRMs to measure: a large invented one, and one that is driven through the command line."""

import json
import os
import shutil
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.processes import Usage, run_measured
from tests.support.generators.mailbox import FOUNDER


def build(data_dir: Path, scale: float = 1.0, seed: int = 1) -> None:
    """Makes 100,000 contacts, 20,000 companies, 10,000 deals and a million messages, times scale.

    One contact has 20,000 messages, one company 5,000 people and one board 5,000 open deals.
    Contacts have 50 custom fields. Dates count back from now.
    """
    from crm_desktop.services.core.store import Location
    from crm_desktop.services.opening import open_store
    from tests.support.generators.large_crm.whole import fill

    with open_store(Location(data_dir)) as store:
        fill(store, scale, seed)


def large_crm(scratch: Path, scale: float, seed: int) -> Path:
    """A copy in the scratch folder, so that no benchmark meets what another has written."""
    return shutil.copytree(_original(scale, seed), scratch / f"crm-{scale:g}", symlinks=True)


def _original(scale: float, seed: int) -> Path:
    """Built once in a run; or once for all runs, in the folder that CRM_BENCHMARK_DATA names."""
    backup_folder = Path(os.environ.get("CRM_BENCHMARK_DATA") or _shelf_of_this_run().name)
    data_dir = backup_folder / f"scale-{scale:g}-seed-{seed}"
    if not data_dir.exists():
        backup_folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=backup_folder) as drafts:
            build(draft := Path(drafts) / "crm", scale, seed)
            draft.rename(data_dir)
    return data_dir


@cache
def _shelf_of_this_run() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="crm-benchmark-")


@dataclass(frozen=True)
class Crm:
    """Driven as a user drives it: each command starts and stops its own Postgres."""

    data_dir: Path

    def run(self, *arguments: str | Path) -> Usage:
        return run_measured(
            sys.executable, "-m", "crm_desktop", "--data-dir", self.data_dir, *arguments
        )

    def import_mail(self, *paths: Path, me: str = FOUNDER) -> Usage:
        return self.run("import", *paths, "--me", me)

    def research(self) -> Usage:
        return self.run("agent", "run", "--until-idle")

    def export(self, what: str) -> list[dict[str, Any]]:
        return json.loads(self.run("export", what).output)

    def search(self, text: str) -> list[dict[str, Any]]:
        return json.loads(self.run("search", text, "--json").output)
