"""Offers the guides, the Code Wizard and the manual as resources."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from mcp import types
from mcp.shared.exceptions import MCPError

from quayline.errors import QuaylineError
from quayline.help import manual, resources
from quayline.mcp.tools import Context, caller_of
from quayline.operations.engine import Engine
from quayline.operations.help import open_resource


async def list_resources(context: Context, params: Any) -> types.ListResourcesResult:
    described = [
        types.Resource(
            uri=each.uri,
            name=each.name,
            title=each.title,
            description=each.description,
            mime_type=each.mime_type,
        )
        for each in resources.listed()
    ]
    return types.ListResourcesResult(resources=described)


async def list_templates(context: Context, params: Any) -> types.ListResourceTemplatesResult:
    template = types.ResourceTemplate(
        uri_template=manual.URI_TEMPLATE,
        name="help",
        title="The manual",
        description="One page, under the address to cite it by. Its name is its path with _ for /, "
        "such as scripting_node-paths-hl7.md. index.md is the contents; search_help finds pages.",
        mime_type=resources.MARKDOWN,
    )
    return types.ListResourceTemplatesResult(resource_templates=[template])


async def read_resource(
    engine: Engine, context: Context, params: types.ReadResourceRequestParams
) -> types.ReadResourceResult:
    with refusing():
        resource = open_resource(engine, caller_of(context), params.uri)
    return types.ReadResourceResult(contents=[contents_of(engine, resource)])


def contents_of(engine: Engine, resource: resources.Resource) -> types.TextResourceContents:
    text = resource.read(engine.url)
    return types.TextResourceContents(uri=resource.uri, mime_type=resource.mime_type, text=text)


@contextmanager
def refusing() -> Iterator[None]:
    """Only a tool's result has `isError`. The protocol would like the URI back, but no refusal
    repeats an argument."""
    try:
        yield
    except QuaylineError as error:
        raise MCPError(types.INVALID_PARAMS, f"{error.code}: {error}") from None
