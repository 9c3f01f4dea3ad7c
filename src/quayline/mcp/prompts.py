"""Offers the prompts, each with the guides that it relies on."""

from typing import Any

from mcp import types

from quayline.help import resources
from quayline.help.prompts import PROMPTS
from quayline.mcp.resources import contents_of, refusing
from quayline.mcp.tools import Context, caller_of
from quayline.operations.engine import Engine
from quayline.operations.help import CHANNEL_ARGUMENT, use_prompt

_CHANNEL = types.PromptArgument(
    name=CHANNEL_ARGUMENT, description="Leave it out for every channel.", required=False
)


async def list_prompts(context: Context, params: Any) -> types.ListPromptsResult:
    described = [
        types.Prompt(
            name=name,
            title=each.title,
            description=each.description,
            arguments=[_CHANNEL] if each.takes_channel else [],
        )
        for name, each in PROMPTS.items()
    ]
    return types.ListPromptsResult(prompts=described)


async def get_prompt(
    engine: Engine, context: Context, params: types.GetPromptRequestParams
) -> types.GetPromptResult:
    with refusing():
        text = use_prompt(engine, caller_of(context), params.name, params.arguments or {})
    prompt = PROMPTS[params.name]
    guides = (resources.find(resources.GUIDE_URI.format(name)) for name in prompt.guides)
    blocks: list[types.ContentBlock] = [
        types.TextContent(text=text),
        *(types.EmbeddedResource(resource=contents_of(engine, each)) for each in guides),
    ]
    messages = [types.PromptMessage(role="user", content=each) for each in blocks]
    return types.GetPromptResult(description=prompt.description, messages=messages)
