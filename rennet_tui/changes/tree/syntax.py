"""Parses one source file, to tell where a name is defined and which function holds a line."""

import re
from collections.abc import Collection, Iterator
from importlib.util import find_spec
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, NamedTuple

from rennet_tui.review.pacing import give_way

if TYPE_CHECKING:
    from ast_grep_py import SgNode

LANGUAGES = {
    suffix: language
    for language, suffixes in {
        "python": ".py .pyi",
        "javascript": ".js .mjs .cjs .jsx",
        "typescript": ".ts .mts .cts",
        "tsx": ".tsx",
        "go": ".go",
        "rust": ".rs",
        "java": ".java",
        "c": ".c",
        "cpp": ".cc .cpp .h .hpp",
        "csharp": ".cs",
        "ruby": ".rb",
        "php": ".php",
    }.items()
    for suffix in suffixes.split()
}
"""By suffix, the languages to parse. Any other makes ast-grep panic, which is no Exception."""

# These patterns match the kinds of node in all the grammars above.
_NAME = re.compile(r"identifier$|^constant$|^name$")
_DEFINITION = re.compile(
    r"(?:definition|declaration|declarator|signature|_item|_spec|_def|_elem|_variant|enumerator)$"
    r"|^(?:\w*method|class|module)$"
)
_FUNCTION = re.compile(
    r"^(?:\w*(?:function|method|constructor)(?:_definition|_declaration|_item|_expression)?"
    r"|func_literal|closure_expression|lambda)$"
)
_OWNER = re.compile(r"class|struct|union|enum|interface|trait|impl|module|mod_item|type_spec")
_ONLY_DECLARED = re.compile(r"signature|_elem$|^(?:field_)?declaration$")
_WRAPPER = re.compile(r"^decorated_definition$|^template_declaration$")


class Syntax(NamedTuple):
    """What the parser knows of one definition. Lines count from 1."""

    first: int
    last: int
    owners: tuple[str, ...] = ()
    """The names in the headers of the classes and `impl` blocks around it, or in its receiver."""
    is_local: bool = False
    """It is a parameter, or a variable inside a function."""
    is_stub: bool = False
    """It is a prototype, an overload's signature or another declaration without a body."""

    @property
    def is_minor(self) -> bool:
        return self.is_local or self.is_stub


def can_parse(path: str) -> bool:
    """Whether the file's language is known and ast-grep, which some Pythons lack, is installed."""
    return PurePosixPath(path).suffix in LANGUAGES and find_spec("ast_grep_py") is not None


def identifiers(
    path: str, text: str, names: Collection[str]
) -> dict[tuple[str, int], Syntax | None]:
    """Finds the names in code. Maps each name and line to its definition, or to None for a use."""
    places: dict[tuple[str, int], Syntax | None] = {}
    for node in _parse(path, text).find_all(regex=f"^(?:{'|'.join(names)})$"):
        if _NAME.search(node.kind()):
            place = (node.text(), _lines_of(node)[0])
            places[place] = places.get(place) or _defined_by(node)
    return places


def functions_around(path: str, text: str, line: int) -> Iterator[tuple[int, int]]:
    """The first and last line of each function that holds this line, from the outermost in."""
    node: SgNode | None = _parse(path, text)
    while node:
        holding = (c for c in node.children() if _lines_of(c)[0] <= line <= _lines_of(c)[1])
        node = max(holding, key=lambda child: _lines_of(child)[1], default=None)
        if node and node.is_named() and _FUNCTION.search(node.kind()):
            yield _lines_of(_with_decorators(node))


def _parse(path: str, text: str) -> "SgNode":
    from ast_grep_py import SgRoot

    give_way()
    return SgRoot(text, LANGUAGES[PurePosixPath(path).suffix]).root()


def _defined_by(name: "SgNode") -> Syntax | None:
    """The definition that this identifier names, if it is not a mere use."""
    node = _definition_node(name)
    if node is None:
        return None
    # In C, the name is inside nested declarators, and the body is beside the outermost.
    while node.kind().endswith("declarator") and (parent := node.parent()):
        if not _is_field(parent, node, "declarator"):
            break
        node = parent
    around = node.ancestors()
    scopes = [one for one in around if _FUNCTION.search(one.kind()) or _OWNER.search(one.kind())]
    is_in_function = bool(scopes and _FUNCTION.search(scopes[0].kind()))
    headers = [
        part.text()
        for one in (node, *around)
        for field in (("name", "type", "trait") if one in scopes else ("receiver", "left"))
        if (part := one.field(field))
    ]
    whole = _with_decorators(node)
    is_overload = whole.kind() == "decorated_definition" and re.match(r"@\S*overload", whole.text())
    return Syntax(
        *_lines_of(whole),
        owners=tuple(re.findall(r"\w+", " ".join(headers))),
        is_local="parameter" in node.kind() or (is_in_function and not _holds_function(node)),
        is_stub=bool(is_overload or _ONLY_DECLARED.search(node.kind())),
    )


def _definition_node(name: "SgNode") -> "SgNode | None":
    parent = name.parent()
    if parent is None:
        return None
    match parent.kind():
        case "assignment":
            return parent if _is_field(parent, name, "left") else None
        case "pair":  # `{ name: function () {} }`
            return parent if _is_field(parent, name, "key") and _holds_function(parent) else None
        case "member_expression":  # `Queue.prototype.name = function () {}`
            outer = parent.parent()
            is_target = outer and _is_field(outer, parent, "left") and _holds_function(outer)
            return outer if is_target and _is_field(parent, name, "property") else None
        case "qualified_identifier":  # `void Queue::name() {}`
            return _definition_node(parent) if _is_field(parent, name, "name") else None
        case kind if kind.endswith("_specifier"):  # `struct name { ... }`
            return parent if parent.field("body") else None
        case kind if _DEFINITION.search(kind):
            return parent if _is_field(parent, name, "name", "declarator", "property") else None
    return None


def _is_field(parent: "SgNode", child: "SgNode", *fields: str) -> bool:
    named = (parent.field(field) for field in fields)
    return any(one and one.range().start.index == child.range().start.index for one in named)


def _holds_function(node: "SgNode") -> bool:
    """Whether the node is a function, or assigns one to a name."""
    return bool(_FUNCTION.search((node.field("value") or node.field("right") or node).kind()))


def _with_decorators(node: "SgNode") -> "SgNode":
    parent = node.parent()
    return parent if parent and _WRAPPER.search(parent.kind()) else node


def _lines_of(node: "SgNode") -> tuple[int, int]:
    start, end = node.range().start, node.range().end
    ends_with_newline = end.column == 0 and end.line > start.line
    return start.line + 1, end.line + (0 if ends_with_newline else 1)
