"""No module imports itself by way of others, even from inside a function."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def file_of(parts):
    path = ROOT.joinpath(*parts)
    return next((e for e in (path.with_suffix(".py"), path / "__init__.py") if e.is_file()), None)


def imported(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.ImportFrom) and node.level:
            parts = [*path.relative_to(ROOT).parts[: -node.level], *(node.module or "").split(".")]
            parts = list(filter(None, parts))
            yield from (file_of([*parts, each.name]) or file_of(parts) for each in node.names)


def test_there_is_no_import_cycle():
    packages = (each.parent for each in ROOT.glob("*/__init__.py"))
    paths = [*ROOT.glob("*.py"), *(path for each in packages for path in each.rglob("*.py"))]
    graph = {path: set(imported(path)) for path in paths}
    assert len(graph[ROOT / "api.py"]) > 5
    TopologicalSorter(graph).prepare()
