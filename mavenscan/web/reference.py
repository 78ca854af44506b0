"""The API's reference page, made from its OpenAPI document."""

import json
import shlex
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

Schema = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Parameter:
    name: str
    description: str
    is_required: bool
    # As JSON, or None if leaving it out means "not given".
    default: str | None


@dataclass(frozen=True, slots=True)
class Operation:
    method: str
    path: str
    description: str
    parameters: list[Parameter]
    example: str


def operations(document: Schema, root: str) -> list[Operation]:
    """Those that read come first. `root` is the server's address, for the examples."""
    found = [
        _operation(document, root, method.upper(), path, operation)
        for path, methods in document["paths"].items()
        for method, operation in methods.items()
    ]
    return sorted(found, key=lambda each: (each.method, each.path))


def _operation(document: Schema, root: str, method: str, path: str, operation: Schema) -> Operation:
    listed = operation.get("parameters", [])
    fields = {each["name"]: each["schema"] for each in listed}
    required = [each["name"] for each in listed if each["required"]]
    if body := operation.get("requestBody"):
        name = body["content"]["application/json"]["schema"]["$ref"].rpartition("/")[2]
        model = document["components"]["schemas"][name]
        fields, required = model["properties"], model.get("required", [])

    examples = {name: field["examples"][0] for name, field in fields.items() if "examples" in field}
    if body:
        example = ["--json", json.dumps(examples), root + path]
    else:
        query = {name: value for name, value in examples.items() if f"{{{name}}}" not in path}
        example = [f"{root}{path.format(**examples)}?{urlencode(query)}".rstrip("?")]
    parameters = [
        Parameter(name, field["description"], name in required, _default(field))
        for name, field in fields.items()
    ]
    command = shlex.join(["curl", *example])
    return Operation(method, path, operation["description"], parameters, command)


def _default(field: Schema) -> str | None:
    default = field.get("default")
    return None if default in (None, "", []) else json.dumps(default).strip('"')
