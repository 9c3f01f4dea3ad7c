"""The OpenAPI document, made from the operations' declarations."""

import json
from collections.abc import Mapping
from importlib.metadata import version

from quayline.access.callers import Right
from quayline.api.refusals import STATUS_OF_CODE, STATUSES, Refusal
from quayline.documents.base import Json
from quayline.operations.declare import Operation
from quayline.validation import named_schemas


def document(operations: Mapping[str, Operation]) -> bytes:
    ends = [end for each in operations.values() for end in (each.arguments, each.result)]
    references, schemas = named_schemas([Refusal, *ends], "#/components/schemas/{model}")
    schemas["Refusal"]["properties"]["code"]["enum"] = list(STATUS_OF_CODE)
    described = {
        "openapi": "3.1.0",
        "info": {
            "title": "Quayline",
            "version": version("quayline"),
            "description": "Each operation is a POST of its arguments. Results can hold patient "
            "data: the content switch applies only to MCP. See /help/rest-api.",
        },
        "security": [{"token": []}],
        "paths": {
            f"/api/{name}": {"post": _described(each, references)}
            for name, each in sorted(operations.items())
        },
        "components": {
            "schemas": schemas,
            "responses": {
                name: _carrying(references[Refusal], meaning) for name, meaning in STATUSES.values()
            },
            "securitySchemes": {
                "token": {
                    "type": "http",
                    "scheme": "bearer",
                    "description": "From: quayline token create --for api",
                }
            },
        },
    }
    return json.dumps(described).encode()


def _described(operation: Operation, references: dict[type, Json]) -> Json:
    refusals = {
        str(status): {"$ref": f"#/components/responses/{name}"}
        for status, (name, _) in STATUSES.items()
    }
    arguments = _carrying(references[operation.arguments], "The arguments.")
    return {
        "operationId": operation.name,
        "tags": [operation.run.__module__.rpartition(".")[2]],
        "description": f"{operation.description}\n\n{_needs(operation)}",
        "requestBody": arguments | {"required": True},
        "responses": {"200": _carrying(references[operation.result], "Done."), **refusals},
    }


def _needs(operation: Operation) -> str:
    needs = [f"a token with {operation.access.name.lower()} access"]
    if operation.right is not Right.NONE:
        needs.append(f"the right to {operation.right.name.lower()} in the zone")
    if operation.for_administrators:
        needs.append("an administrator")
    return f"Needs {' and '.join(needs)}."


def _carrying(schema: Json, description: str) -> Json:
    return {"description": description, "content": {"application/json": {"schema": schema}}}
