"""Fits an output schema to the Responses API, where every field is required."""

import json
from typing import Any

from rennet_tui.seats.estimates import compact
from rennet_tui.seats.providers.stream import Json


class StrictSchema:
    """An optional field becomes one that may be null. Such a null is taken out of the answer."""

    def __init__(self, schema: Json) -> None:
        self._optional: set[str] = set()
        self.schema = self._strict(schema)

    def answer(self, text: str) -> str:
        def given(pairs: list[tuple[str, Any]]) -> Json:
            return {k: value for k, value in pairs if value is not None or k not in self._optional}

        try:
            return compact(json.loads(text, object_pairs_hook=given))
        except ValueError:
            return text

    def _strict(self, node: Json) -> Json:
        if "$ref" in node:
            return {"$ref": node["$ref"]}
        strict = {word: value for word, value in node.items() if word != "default"}
        for word in strict.keys() & {"properties", "$defs"}:
            strict[word] = {name: self._strict(child) for name, child in node[word].items()}
        if "items" in node:
            strict["items"] = self._strict(node["items"])
        if "anyOf" in node:
            strict["anyOf"] = [self._strict(option) for option in node["anyOf"]]
        if fields := strict.get("properties"):
            for name in fields.keys() - set(node.get("required", ())):
                self._optional.add(name)
                fields[name] = {"anyOf": [fields[name], {"type": "null"}]}
            strict["required"] = list(fields)
        return strict
