"""Digests of Swashplate's own code, which tell when a stored result is out of date."""

import ast
import re
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.metadata import version
from importlib.util import resolve_name
from pathlib import Path

from swashplate.common.compiler import cache_folder
from swashplate.common.files import digest

from .memo import Memo

_PACKAGE = Path(__file__).parents[2]
_LIBRARIES = ("casadi", "numpy", "osqp", "scipy", "ziglang")
# These read, write and report. What they read reaches a design's key as values, so their code need not.
_PLUMBING = tuple(f"swashplate.common.{name}" for name in ("compiler", "errors", "files", "notes", "tables"))
_C_COMMENT = re.compile(r"/\*.*?\*/|//[^\n]*", re.DOTALL)


@cache
def code_version(*folders: str) -> str:
    """Changes with any byte of these folders, and with the numerical libraries. For results that are quick to redo."""
    return digest(*map(version, _LIBRARIES), *map(_folder_digest, folders))


def judge_version() -> str:
    """Of the code that runs a given build, judges it and reports on it."""
    return code_version("common", "plant", "controller", "pil", "judge", "workflow")


@cache
def _folder_digest(folder: str) -> str:
    paths = sorted(path for path in (_PACKAGE / folder).rglob("*.*") if path.suffix != ".pyc")
    return digest(*(path.read_bytes() for path in paths))


@cache
def method_version(*modules: str) -> str:
    """Changes only with what these modules, and those that they import, compute. For results that are slow to redo.

    The libraries do not count: another NumPy may round differently, and a design made with the last is no worse.
    """
    memo = Memo(cache_folder() / "methods", str)  # Parsing takes longer than a whole simulation.
    key = [code_version("common", "plant", "controller", "codegen", "pil", "judge", "workflow"), *modules]
    return memo.get(key, lambda: method_digest(_PACKAGE, modules))


def method_digest(package: Path, modules: Sequence[str]) -> str:
    """Of the code without its comments, docstrings, layout and error messages."""
    found: dict[Path, str] = {}
    waiting = list(modules)
    while waiting:
        module = waiting.pop()
        path = _source_file(package, module)
        if path is None or path in found or module.startswith(_PLUMBING):
            continue
        tree = _WithoutProse().visit(ast.parse(path.read_bytes()))
        found[path] = ast.unparse(tree)
        found |= {file: _bare_c(file) for file in _named_c_files(tree, path.parent)}
        waiting += _imported(tree, ".".join(("swashplate", *path.parent.relative_to(package).parts)))
    return digest(*sorted(found.values()))


def _source_file(package: Path, module: str) -> Path | None:
    top, *parts = module.split(".")
    if top != "swashplate" or not parts:
        return None
    place = package.joinpath(*parts)
    return next((path for path in (place.with_suffix(".py"), place / "__init__.py") if path.is_file()), None)


def _imported(tree: ast.AST, parent: str) -> Iterator[str]:
    """Also the names after `import`, since they may be modules."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), parent)
            yield module
            yield from (f"{module}.{alias.name}" for alias in node.names)


def _named_c_files(tree: ast.AST, folder: Path) -> list[Path]:
    texts = {node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)}
    return [path for path in folder.glob("*.[ch]") if path.name in texts]


def _bare_c(path: Path) -> str:
    return " ".join(_C_COMMENT.sub(" ", path.read_text(encoding="utf-8")).split())


class _WithoutProse(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> ast.Expr | None:
        return None if isinstance(node.value, ast.Constant) else node

    def visit_Raise(self, node: ast.Raise) -> ast.Raise:
        if isinstance(node.exc, ast.Call):
            node.exc = node.exc.func
        return node
