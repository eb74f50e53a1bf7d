"""The rules of the layout that import-linter cannot see."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
OPENERS = {"transaction", "probing", "snapshot", "within"}
NAMES = {"Connection", "writing", "saving", "erasing"}


def nodes_under(folder):
    for path in sorted(folder.rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            yield path.relative_to(ROOT), node


def handles_a_transaction(node):
    match node:
        case ast.Attribute(value=owner, attr=name):
            return name in OPENERS and ast.unparse(owner).endswith("store")
        case ast.ImportFrom(module=str(module), names=names):
            is_service = module.startswith("crm_desktop.services")
            return is_service and any(each.name in NAMES for each in names)
    return False


def imports_benchmarks(node):
    match node:
        case ast.Import(names=names):
            return any(each.name.split(".")[0] == "benchmarks" for each in names)
        case ast.ImportFrom(module=str(module)):
            return module.split(".")[0] == "benchmarks"
    return False


@pytest.mark.parametrize(
    "package", ["accounts", "cli", "connectors", "demo", "exporters", "host", "importers", "ui"]
)
def test_transactions_open_only_in_services(package):
    nodes = list(nodes_under(ROOT / "crm_desktop" / package))
    assert nodes
    assert [f"{path}:{node.lineno}" for path, node in nodes if handles_a_transaction(node)] == []


def test_tests_do_not_import_benchmarks():
    assert [path for path, node in nodes_under(ROOT / "tests") if imports_benchmarks(node)] == []
