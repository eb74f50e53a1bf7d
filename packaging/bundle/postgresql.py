"""The part of conda-forge's PostgreSQL that the app runs, made to work from any folder.

Installing a conda package writes its location into the programs, after which they cannot move. So
an installation only tells which files are needed, and they are taken from the packages themselves.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from PyInstaller.depend.bindepend import get_imports

from bundle.notices import Notice
from crm_desktop.db.embedded.binaries import MAJOR_VERSION
from crm_desktop.system.paths import cache_dir

_PROGRAMS = ("postgres", "initdb", "pg_ctl")
_MODULES = ("plpgsql", "dict_snowball", "pg_trgm")
_SHARED = (
    *("postgres.bki", "*.sql", "*.sample", "sql_features.txt", "timezonesets/*", "tsearch_data/*"),
    *("extension/plpgsql*", "extension/pg_trgm*", "timezone/**/*"),
)
_ZONE_FOLDER = re.compile(rb"/[\w/.-]+_placehold\w*/share/zoneinfo(?=\0)")
_SYSTEM_ZONE_FOLDER = b"/usr/share/zoneinfo"

# In a process of its own, since Rattler's threads may outlive the interpreter's shutdown.
_FETCH = """
import asyncio, os, pathlib, sys
from crm_desktop.db.embedded.download import fetch
asyncio.run(fetch(*map(pathlib.Path, sys.argv[1:])))
os._exit(0)
"""


def prepare(target: Path) -> list[Notice]:
    """Fills the folder, and returns the licences of the packages that it drew on."""
    prefix = _installation()
    root = prefix / "Library" if sys.platform == "win32" else prefix
    records = [json.loads(path.read_bytes()) for path in prefix.glob("conda-meta/*.json")]
    owners = {prefix / name: record for record in records for name in record["files"]}
    shutil.rmtree(target, ignore_errors=True)
    used = {}
    for path in {*_with_libraries(_code(root), root), *_shared_files(root)}:
        record = used[owners[path]["name"]] = owners[path]
        original = Path(record["extracted_package_dir"], path.relative_to(prefix))
        place = path.relative_to(root if path.is_relative_to(root) else prefix)
        _copy(original if original.exists() else path, target / place)
    return [_notice(record) for record in used.values()]


def _installation() -> Path:
    home = cache_dir().resolve() / f"postgresql-{MAJOR_VERSION}-to-bundle"
    prefix, receipt = home / "installed", home / "complete"
    if not receipt.exists():
        shutil.rmtree(home, ignore_errors=True)
        subprocess.run([sys.executable, "-c", _FETCH, prefix, home / "downloads"], check=True)
        receipt.touch()
    return prefix


def _code(root: Path) -> list[Path]:
    programs = [path for path in root.glob("bin/*") if path.stem in _PROGRAMS]
    libraries = (path for path in root.glob("lib/**/*") if path.suffix in (".so", ".dylib", ".dll"))
    return programs + [path for path in libraries if path.stem in _MODULES]


def _with_libraries(programs: list[Path], root: Path) -> set[Path]:
    """Each library goes under the name by which it is asked for, which is often a link's."""
    folder = root / ("bin" if sys.platform == "win32" else "lib")
    found, waiting = set(programs), list(programs)
    while waiting:
        names = (Path(name).name for name, _ in get_imports(str(waiting.pop()), [str(folder)]))
        new = {folder / name for name in names if (folder / name).exists()} - found
        found |= new
        waiting += new
    return found


def _shared_files(root: Path) -> Iterator[Path]:
    share = next(root.glob("share/**/postgres.bki")).parent
    return (path for pattern in _SHARED for path in share.glob(pattern) if path.is_file())


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)
    target.chmod(0o755 if os.access(source, os.X_OK) else 0o644)
    if target.stem in _PROGRAMS and sys.platform != "win32":
        _use_system_time_zones(target)
    if sys.platform == "linux" and target.name.startswith(("libstdc++", "libgcc_s")):
        subprocess.run(["strip", "--strip-debug", target], check=True)


def _use_system_time_zones(program: Path) -> None:
    """The one built-in path that Postgres does not take relative to itself."""
    code = program.read_bytes()
    program.write_bytes(
        _ZONE_FOLDER.sub(lambda old: _SYSTEM_ZONE_FOLDER.ljust(len(old[0]), b"\0"), code)
    )
    if sys.platform == "darwin":
        subprocess.run(["codesign", "--force", "--sign", "-", program], check=True)


def _notice(record: dict[str, str]) -> Notice:
    folder = Path(record["extracted_package_dir"], "info", "licenses")
    texts = [path for path in sorted(folder.rglob("*")) if path.is_file()]
    return Notice(f"{record['name']} (conda-forge)", record["version"], record["license"], texts)
