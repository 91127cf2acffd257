"""The one output schema that every seat answers in, and reading a reply in it."""

from functools import cache
from typing import Any, Literal, NamedTuple

from pydantic import ValidationError
from pydantic_core import from_json

from rennet_tui.review.boards import Severity
from rennet_tui.review.model import Frozen
from rennet_tui.seats.request import SeatError, compact

Kind = Literal[
    "value", "met", "partial", "unmet", "mismatch", "open", "step", "decision", "compat",
    "bug", "sensitive", "complexity", "test", "note", "noise",
    "confirmed", "refuted", "duplicate", "fixed", "gone",
    "addressed", "untouched", "beyond", "answer", "caused", "environment", "unclear",
]  # fmt: skip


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


class Misshapen(NamedTuple):
    """An item that does not fit the schema, which a server that enforces none can send."""

    id: str
    title: str
    written: dict[str, Any]
    problem: str


@cache
def output_schema() -> dict[str, Any]:
    """Generated from `Item`, without the titles, defaults and nulls that would only cost tokens."""
    full = Item.model_json_schema()
    fields = {}
    for name, field in full["properties"].items():
        plain = field.get("anyOf", [field])[0]
        fields[name] = {key: plain[key] for key in ("type", "enum", "items") if key in plain}
    item = _object(fields, full["required"])
    return _object({"items": {"type": "array", "items": item}}, ["items"])


def parse_reply(text: str) -> list[Item | Misshapen]:
    """The items in order, each with an id of its own."""
    try:
        reply = from_json(text.encode("utf-8", "replace"))
    except ValueError:
        reply = None
    written = reply.get("items") if isinstance(reply, dict) else None
    if not isinstance(written, list) or not all(isinstance(item, dict) for item in written):
        raise SeatError("The model's answer was garbage: not JSON in the output format.")
    items: list[Item | Misshapen] = []
    taken: set[str] = set()
    for number, fields in enumerate(written, 1):
        key = str(fields.get("id") or number).strip()
        while key in taken:
            key = f"{key}.{number}"
        taken.add(key)
        fields = {name: value for name, value in fields.items() if value is not None} | {"id": key}
        try:
            items.append(Item.model_validate(fields))
        except ValidationError as error:
            first = error.errors()[0]
            problem = f"{first['loc'][0]}: {first['msg']}"
            items.append(Misshapen(key, str(fields.get("title", "")), fields, problem))
    return items


def as_written(item: Item | Misshapen) -> str:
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


def _object(fields: dict[str, Any], required: list[str]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": fields,
        "required": required,
        "additionalProperties": False,
    }
