"""Small mistakes in a C file, found from clang's syntax tree, and a copy of the file that can make any one of them."""

import json
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from .programs import output_of

Node = dict[str, Any]

_FLIPPED = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}
_OFF_BY_ONE = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
_SWAPPED = {"+": "-", "-": "+", "&&": "||", "||": "&&"}
_EITHER_TERM = ("+", "*", "&&", "||", "&", "|", "^")
_SECOND_TERM = ("-", "/", "%", "<<", ">>")
# With a limit left out. The numbers are the call's arguments.
_WITHOUT_A_LIMIT = {
    "sp_min": ("{0}", "{1}"),
    "sp_max": ("{0}", "{1}"),
    "sp_abs": ("{0}",),
    "sp_clamp": ("sp_min({0}, {2})", "sp_max({0}, {1})"),
    "sp_lesser": ("{0}", "{1}"),
    "sp_greater": ("{0}", "{1}"),
    "sp_size": ("{0}",),
    "sp_bounded": ("sp_lesser({0}, {2})", "sp_greater({0}, {1})"),
}
_FLOAT_FACTOR = "1.1f"
_COMPILE_TIME = ("ConstantExpr", "UnaryExprOrTypeTraitExpr")  # case labels and sizeof
_STATEMENTS = ("BinaryOperator", "CompoundAssignOperator", "UnaryOperator", "CallExpr", "CStyleCastExpr")
NOTHING = "(void)0"


class Mutant(NamedTuple):
    begin: int  # in the file's text
    end: int
    replacement: str
    line: int
    key: str  # the function, and the lines with [right => wrong] in them: no edit of another line changes it


def mutants_of(path: Path, *flags: str) -> list[Mutant]:
    """The file's own headers must be beside it."""
    tree = json.loads(output_of("clang", *flags, "-fsyntax-only", "-Xclang", "-ast-dump=json", "-x", "c", path))
    text, found = path.read_text(encoding="ascii"), []
    for function in tree["inner"]:
        body = function.get("inner", [{}])[-1]
        if body.get("kind") == "CompoundStmt" and "includedFrom" not in function["loc"]:
            for node, wrong in _Mutator(text).below(body):
                found.append(_mutant(text, function["name"], node, wrong))
    return sorted(set(found))


def _mutant(text: str, function: str, node: Node, wrong: str) -> Mutant:
    begin, end = _span(node)
    before = text[:begin].rpartition("\n")[2]
    after = text[end:].partition("\n")[0].partition("/*")[0]
    key = " ".join(f"{function}: {before}[{text[begin:end]} => {wrong}]{after}".split())
    return Mutant(begin, end, wrong, text.count("\n", 0, begin) + 1, key)


def _span(node: Node) -> tuple[int, int]:
    first, last = (place.get("expansionLoc", place) for place in (node["range"]["begin"], node["range"]["end"]))
    return first["offset"], last["offset"] + last["tokLen"]


def _children(node: Node) -> list[Node]:
    """The child nodes that have a place in the source."""
    children: list[Node] = node.get("inner") or node.get("array_filler", [])
    return [each for each in children if each.get("range", {}).get("begin")]


def _bare(node: Node) -> Node:
    return _bare(node["inner"][0]) if node["kind"] in ("ImplicitCastExpr", "ParenExpr") else node


def _type(node: Node) -> str:
    named = node.get("type", {})
    return str(named.get("desugaredQualType", named.get("qualType", ""))).removeprefix("const ")


def _is_number(node: Node) -> bool:
    return _type(node) in ("float", "int", "unsigned int", "unsigned long")


def _is_parameter(node: Node) -> bool:
    """A member, however deep, of one of the generated records."""
    if node["kind"] not in ("MemberExpr", "ArraySubscriptExpr"):
        return False
    whole = _bare(node["inner"][0])
    return "_parameters" in whole["type"]["qualType"] or _is_parameter(whole)


class _Mutator:
    def __init__(self, text: str) -> None:
        self._whole = text

    def _text(self, node: Node) -> str:
        return self._whole[slice(*_span(node))]

    def below(self, node: Node) -> Iterator[tuple[Node, str]]:
        """Each part of the node that can go wrong, with what it becomes."""
        if node["kind"] in _COMPILE_TIME or node.get("storageClass") == "static":
            return
        if self._is_constant(node):
            yield from ((node, wrong) for wrong in self._changed_constant(node))
            return
        if node["kind"] == "ImplicitCastExpr" and _is_number(node) and _is_parameter(node["inner"][0]):
            yield node, self._raised(node)
        yield from ((node, wrong) for wrong in self._changed_operation(node))
        yield from self._dropped_parts(node)
        children = _children(node)
        # With another constant index, or another end of a loop, it would leave the array: what follows is not defined.
        if node["kind"] == "ArraySubscriptExpr" and self._is_constant(children[1]):
            children = children[:1]
        if node["kind"] == "ForStmt":
            start, _, _, body = children
            children = [start, body]
        for child in children:
            yield from self.below(child)

    def _is_constant(self, node: Node) -> bool:
        bare = _bare(node)
        from_a_macro = "expansionLoc" in node["range"]["begin"] and self._text(node).isidentifier()
        enumerated = bare.get("referencedDecl", {}).get("kind") == "EnumConstantDecl"
        return from_a_macro or enumerated or bare["kind"] in ("IntegerLiteral", "FloatingLiteral")

    def _changed_constant(self, node: Node) -> list[str]:
        special = {"true": ["false"], "false": ["true"], "NULL": [], "0.0f": ["1.0f"]}
        return special.get(self._text(node), [self._raised(_bare(node))])

    def _raised(self, node: Node) -> str:
        return f"{_FLOAT_FACTOR} * {self._text(node)}" if _type(node) == "float" else f"{self._text(node)} + 1"

    def _changed_operation(self, node: Node) -> Iterator[str]:
        operator = node.get("opcode")
        terms = [self._text(each) for each in _children(node)]
        if node["kind"] == "CallExpr":
            yield from (form.format(*terms[1:]) for form in _WITHOUT_A_LIMIT.get(terms[0], ()))
        if node["kind"] == "UnaryOperator" and operator in ("-", "!", "~"):
            yield terms[0]
        if node["kind"] == "BinaryOperator":
            left, right = terms
            others = [table[operator] for table in (_FLIPPED, _SWAPPED) if operator in table]
            if operator in _OFF_BY_ONE and self._can_be_equal(node):
                others.append(_OFF_BY_ONE[operator])
            yield from (f"{left} {other} {right}" for other in others)
            if operator in _EITHER_TERM + _SECOND_TERM:
                yield left
            if operator in _EITHER_TERM:
                yield right

    def _can_be_equal(self, comparison: Node) -> bool:
        """A float meets a threshold exactly only by chance, unless that is zero."""
        return any(_type(term) != "float" or self._text(term) == "0.0f" for term in comparison["inner"])

    def _dropped_parts(self, node: Node) -> Iterator[tuple[Node, str]]:
        children = _children(node)
        if node["kind"] in ("IfStmt", "ConditionalOperator"):
            yield from ((children[0], forced) for forced in ("true", "false"))
        if node["kind"] in ("CompoundStmt", "CaseStmt", "DefaultStmt"):
            for child in children:
                only_marks_as_unused = child["kind"] == "CStyleCastExpr" and "(" not in self._text(child["inner"][0])
                if child["kind"] in _STATEMENTS and not only_marks_as_unused:
                    yield child, NOTHING
        if node["kind"] == "InitListExpr":
            scalars = [child for child in children if _is_number(child) or _type(child) in ("bool", "_Bool")]
            yield from ((child, "0") for child in scalars if not self._is_constant(child))


def with_switches(text: str, mutants: Sequence[tuple[int, Mutant]]) -> str:
    """`text`, with each of the numbered mutants in force while `MUTATED(number)` is true."""

    def place(numbered: tuple[int, Mutant]) -> tuple[int, int]:
        return numbered[1].begin, -numbered[1].end

    # Outer expressions come first, and hold those that follow.
    waiting = [list(alike) for _, alike in groupby(sorted(mutants, key=place), key=place)]

    def copy(begin: int, end: int) -> str:
        parts = []
        while waiting and waiting[0][0][1].begin < end:
            alike = waiting.pop(0)
            first = alike[0][1]
            cast = "(void)" if any(each.replacement == NOTHING for _, each in alike) else ""
            choices = "".join(f"MUTATED({number}) ? {cast}({each.replacement}) : " for number, each in alike)
            parts += [text[begin : first.begin], f"({choices}{cast}({copy(first.begin, first.end)}))"]
            begin = first.end
        return "".join([*parts, text[begin:end]])

    return copy(0, len(text))
