"""The JSON schema that every seat answers in, and the parser for those answers."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cache
from typing import Any, Literal, NamedTuple, get_args

from pydantic import ValidationError
from pydantic_core import from_json

from rennet_tui.review.boards.elements import Severity
from rennet_tui.review.model import Frozen
from rennet_tui.seats.request import SeatError, compact

Kind = Literal[
    "value", "met", "partial", "unmet", "mismatch", "open", "step", "decision", "compat",
    "bug", "sensitive", "complexity", "test", "note", "noise",
    "confirmed", "refuted", "duplicate", "fixed", "gone",
    "addressed", "untouched", "beyond", "answer", "caused", "environment", "unclear",
]  # fmt: skip

SHAPES: dict[Kind, tuple[str, ...]] = {
    "bug": ("steps", "affects", "fix", "test", "severity", "blocks", "in_base"),
    "decision": ("text", "alternatives", "inferred"),
}
"""These kinds' fields besides `kind`, `title`, `cites` and `id`. Other kinds have only `text`."""
TEXT_HOLDS = {"open": "fix", "duplicate": "refs"}
"""By kind, the field that the model writes under `text`. This keeps the schema small."""
FENCE = re.compile(r"```(?:json)?\s*(?=\{)", re.IGNORECASE)


class Item(Frozen, frozen=True):
    """An element as a model writes it."""

    id: str
    kind: Kind
    title: str
    cites: tuple[str, ...] = ()
    text: str = ""
    steps: tuple[str, ...] = ()
    severity: Severity | None = None
    blocks: bool = False
    in_base: bool = False
    affects: str = ""
    fix: str = ""
    test: str = ""
    alternatives: tuple[str, ...] = ()
    inferred: bool = False
    refs: tuple[str, ...] = ()


class InvalidItem(NamedTuple):
    """An item that does not fit the schema, which a server that enforces none can send."""

    id: str
    title: str
    written: dict[str, Any]
    problem: str


class Reply(NamedTuple):
    """A seat's parsed answer."""

    items: list[Item | InvalidItem]
    """The items in the seat's order, each with a unique id."""
    is_short: bool
    """Whether the answer holds fewer items than its `count` field announced."""


@cache
def output_schema() -> dict[str, Any]:
    """The JSON schema of an answer: a `count`, and a list of items that have one of three shapes.

    Models skip optional fields, and may end a list at an item whose last field is long text. So no
    field is optional and `id` comes last. `count` reveals a list that still ended early.
    """
    fields = {}
    for name, field in Item.model_json_schema()["properties"].items():
        plain = field.get("anyOf", [field])[0]
        fields[name] = {key: plain[key] for key in ("type", "enum", "items") if key in plain}
    fields["text"] = {"type": ["string", "null"]}
    plain_kinds = [kind for kind in get_args(Kind) if kind not in SHAPES]
    groups = [(plain_kinds, ("text",)), *(([kind], names) for kind, names in SHAPES.items())]
    shapes = [
        _object(
            kind={"type": "string", "enum": kinds},
            **{name: fields[name] for name in ("title", "cites", *names, "id")},
        )
        for kinds, names in groups
    ]
    return _object(
        count={"type": ["integer", "null"]}, items={"type": "array", "items": {"anyOf": shapes}}
    )


def parse_reply(text: str, earlier: Collection[str] = ()) -> Reply:
    """Parses an answer leniently, as some servers enforce no schema. Avoids the `earlier` ids."""
    match list(_answers_in(text)):
        case [{"items": list(written), **rest}] if all(isinstance(w, dict) for w in written):
            announced = rest.get("count")
        case _:
            raise SeatError("The model's answer was garbage: not JSON in the output format.")
    items: list[Item | InvalidItem] = []
    taken = set(earlier)
    for number, fields in enumerate(written, 1):
        key = str(fields.get("id") or number).strip()
        while key in taken:
            key = f"{key}.{number}"
        taken.add(key)
        items.append(_item(fields, key))
    return Reply(items, is_short=isinstance(announced, int) and announced > len(items))


def as_written(item: Item | InvalidItem) -> str:
    """The item as compact JSON, to show the seat what it wrote."""
    if isinstance(item, Item):
        return item.model_dump_json(exclude_defaults=True)
    return compact(item.written)


def prose_so_far(text: str) -> str:
    """The titles and texts of a reply that is still arriving."""
    try:
        reply = from_json(text.encode("utf-8", "replace"), allow_partial="trailing-strings")
        parts = [item.get(name) for item in reply["items"] for name in ("title", "text")]
    except (ValueError, KeyError, TypeError, AttributeError):
        return ""
    return "\n".join(part for part in parts if part and isinstance(part, str))


def _answers_in(text: str) -> Iterator[object]:
    """Parses the whole text as JSON, or else each object with `items` in a Markdown code fence."""
    try:
        yield from_json(text.encode("utf-8", "replace"))
    except ValueError:
        end = 0
        while fence := FENCE.search(text, end):
            end = fence.end()
            with suppress(ValueError, RecursionError):
                found, end = json.JSONDecoder().raw_decode(text, end)
                if "items" in found:
                    yield from_json(text[fence.end() : end].encode("utf-8", "replace"))


def _item(written: dict[str, Any], key: str) -> Item | InvalidItem:
    fields = {name: value for name, value in written.items() if value is not None} | {"id": key}
    for name in ("kind", "severity"):  # models up to Claude 5.5 may change an enum's letter case
        if isinstance(fields.get(name), str):
            fields[name] = fields[name].lower()
    held = TEXT_HOLDS.get(str(fields.get("kind")))
    if held and not fields.get(held) and isinstance(text := fields.get("text"), str):
        fields |= {"text": "", held: re.findall(r"\w+", text) if held == "refs" else text}
    try:
        return Item.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        problem = f"{first['loc'][0]}: {first['msg']}"
        return InvalidItem(key, str(fields.get("title", "")), fields, problem)


def _object(**fields: Any) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": fields,
        "required": list(fields),
        "additionalProperties": False,
    }
