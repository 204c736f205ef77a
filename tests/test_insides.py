"""docs/architecture.md admits every private name of another library that the code uses."""

import ast
import re

from tests.support.shared import ROOT

TABLE = (
    (ROOT / "docs" / "architecture.md")
    .read_text("utf-8")
    .partition("libraries that we use")[2]
    .partition("\n## ")[0]
)
OF_PYTHON = {"_asdict", "_exit", "_fields", "_make", "_mapping", "_replace", "_value_"}
"""Documented, underscore and all."""


def private_names(tree):
    """What a module imports from other libraries, or reaches for in an object other than its own."""
    for node in ast.walk(tree):
        if (
            isinstance(node, ast.ImportFrom)
            and not node.level
            and not node.module.startswith("moluch_crawler")
        ):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.Attribute) and getattr(node.value, "id", None) not in ("self", "cls"):
            yield node.attr


def test_every_private_name_is_listed():
    trees = [ast.parse(path.read_bytes()) for path in (ROOT / "moluch_crawler").rglob("*.py")]
    own = {name for tree in trees for name in members_of_classes(tree)}
    used = {name for tree in trees for name in private_names(tree) if re.match("_[A-Za-z]", name)}
    assert "_slot" in used - own
    assert {name for name in used - own - OF_PYTHON if f"`{name}`" not in TABLE} == set()


def members_of_classes(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.AnnAssign):
            yield ast.unparse(node.target).removeprefix("self.")
        elif isinstance(node, ast.ClassDef):
            yield from (ast.unparse(each.targets[0]) for each in node.body if isinstance(each, ast.Assign))
            yield from (
                each.name for each in node.body if isinstance(each, ast.FunctionDef | ast.AsyncFunctionDef)
            )


def test_each_row_names_a_test():
    files = re.findall(r"\| `([\w/]+\.py)` \|$", TABLE, re.MULTILINE)
    assert len(files) == TABLE.count("\n|") - 2
    assert [file for file in files if not (ROOT / "tests" / file).exists()] == []
