"""What an installed copy needs is declared."""

import ast
import sys
import tomllib
from importlib.metadata import packages_distributions
from itertools import chain
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def imports_of(file):
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.partition(".")[0]


def test_every_import_is_a_declared_dependency():
    requirements = chain(PROJECT["dependencies"], PROJECT["optional-dependencies"]["xgboost"])
    declared = {canonicalize_name(Requirement(line).name) for line in requirements}
    packages = packages_distributions()
    undeclared = {
        module: str(file.relative_to(ROOT))
        for file in (ROOT / "sitesift").rglob("*.py")
        for module in set(imports_of(file)) - sys.stdlib_module_names - {"sitesift"}
        if declared.isdisjoint(map(canonicalize_name, packages.get(module, ())))
    }
    assert undeclared == {}, "add these to the dependencies in pyproject.toml"
