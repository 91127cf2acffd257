"""What the hosted API asks of an output schema, and the least answer that fits one."""

UNSUPPORTED = (
    *("oneOf", "not", "discriminator", "multipleOf", "minLength", "maxLength", "maxItems"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
)
MOST_OPTIONAL = 24
MOST_UNIONS = 16
LONG_TEXT = 40


def _walk(node):
    yield node
    for name in ("properties", "$defs"):
        for child in node.get(name, {}).values():
            yield from _walk(child)
    for child in [*node.get("anyOf", ()), *node.get("allOf", ()), node.get("items")]:
        if child:
            yield from _walk(child)


def schema_objections(schemas):
    nodes = [node for schema in schemas for node in _walk(schema)]
    fields = [
        (name in node.get("required", ()), field)
        for node in nodes
        for name, field in node.get("properties", {}).items()
    ]
    if any(schema.get("type") != "object" for schema in schemas):
        yield "the root of a schema must be an object"
    for node in nodes:
        yield from (f"{word} is not supported" for word in UNSUPPORTED if word in node)
        if node.get("minItems", 0) > 1:
            yield "minItems must be 0 or 1"
        if node.get("type") == "object" and node.get("additionalProperties") is not False:
            yield "additionalProperties must be false"
    if sum(not required for required, _ in fields) > MOST_OPTIONAL:
        yield "too many optional fields"
    if sum("anyOf" in f or isinstance(f.get("type"), list) for _, f in fields) > MOST_UNIONS:
        yield "too many union-typed fields"


def strict_objections(schema):
    """The Responses API's own rule."""
    for node in _walk(schema):
        if set(node.get("properties", ())) != set(node.get("required", ())):
            yield "every field must be required"


def as_later_models_write(value, node):
    """The worst that the structured outputs guide warns of, for models after Claude 5.5.

    Optional fields are skipped, and a list ends at its first item if that ends in long text.
    What the schema does not describe is left as scripted.
    """
    if isinstance(value, dict):
        node = _shape_of(value, node)
        fields = node.get("properties", {})
        return {
            name: as_later_models_write(part, fields.get(name, {}))
            for name, part in value.items()
            if name in node.get("required", ()) or name not in fields
        }
    if not isinstance(value, list):
        return value
    if value and isinstance(first := value[0], dict):
        fields = _shape_of(first, node.get("items", {})).get("properties", ())
        last = next((first[name] for name in reversed(list(fields)) if name in first), None)
        value = value[:1] if isinstance(last, str) and len(last) > LONG_TEXT else value
    return [as_later_models_write(part, node.get("items", {})) for part in value]


def _shape_of(value, node):
    options = node.get("anyOf", ())
    return next((one for one in options if value.get("kind") in _kinds_of(one)), node)


def _kinds_of(shape):
    return shape.get("properties", {}).get("kind", {}).get("enum", ())


def least(node, definitions=None):
    definitions = node.get("$defs", definitions)
    match node:
        case {"$ref": pointer}:
            return least(definitions[pointer.rpartition("/")[2]], definitions)
        case {"const": value} | {"enum": [value, *_]}:
            return value
        case {"anyOf": options} if {"type": "null"} in options:
            return None
        case {"anyOf": [first, *_]} | {"allOf": [first, *_]}:
            return least(first, definitions)
        case {"type": [*kinds]}:
            return None if "null" in kinds else least(node | {"type": kinds[0]}, definitions)
        case {"type": "object"}:
            required = node.get("required", ())
            return {name: least(node["properties"][name], definitions) for name in required}
        case {"type": "array"}:
            return [least(node["items"], definitions) for _ in range(node.get("minItems", 0))]
    return {"string": "Nothing.", "integer": 1, "number": 1, "boolean": False}.get(node.get("type"))
