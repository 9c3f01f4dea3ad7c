"""Compiles a mapping's functions, once for each deploy."""

from collections.abc import Callable
from typing import Any

from quayline.documents.functions import (
    CopyFunction,
    Function,
    RemoveFunction,
    ScriptFunction,
    SetFunction,
    SplitFunction,
    TableFunction,
    TemplateFunction,
)
from quayline.errors import NoMatchError
from quayline.expressions.tags import compile_template
from quayline.formats.textual import TextMessage
from quayline.pipeline import lookups
from quayline.pipeline.conditions import compile_condition
from quayline.pipeline.copying import copy_node
from quayline.pipeline.plan import format_key
from quayline.scripting.api.data import table_named
from quayline.scripting.call import parsed
from quayline.scripting.effects import Effects
from quayline.scripting.sandbox import Sandbox
from quayline.scripting.scope import Scope, as_text
from quayline.scripting.tag_values import resolver

Action = Callable[[Scope, Effects], object]


def compile_function(function: Function, sandbox: Sandbox) -> Action:
    act = _COMPILERS[function.type](function, sandbox)
    if function.when is None:
        return act
    holds = compile_condition(function.when, sandbox)

    def act_if_it_holds(scope: Scope, effects: Effects) -> None:
        if holds(scope, effects) and not scope.discarded and scope.error is None:
            act(scope, effects)

    return act_if_it_holds


def _set(function: SetFunction, sandbox: Sandbox) -> Action:
    template = compile_template(function.node or function.value or "")
    # In JSON, words round a tag can only make a string, where the value's quotes would show.
    can_be_json = len(template.parts) < 2 or template.fixed_start.lstrip()[:1] in ("{", "[", '"')

    def act(scope: Scope, effects: Effects) -> None:
        message = scope.message
        as_node = function.node is not None and (can_be_json or message.format.name != "json")
        escape = message.escape if as_node and isinstance(message, TextMessage) else None
        text = template.fill(resolver(scope, effects), escape)
        if function.path is None:
            if not (function.only_if_empty and as_text(scope.cache.get(str(function.cache_key)))):
                lookups.write(function, text, scope)
            return
        for path in message.each_place(function.path) if function.every else [function.path]:
            if not function.only_if_empty or message.is_blank(path):
                (message.set_node if as_node else message.set_value)(path, text)

    return act


def _copy(function: CopyFunction, sandbox: Sandbox) -> Action:
    def act(scope: Scope, effects: Effects) -> None:
        origin = scope.source if function.from_source else scope.message
        copy_node(origin, function.from_, scope.message, function.to)

    return act


def _remove(function: RemoveFunction, sandbox: Sandbox) -> Action:
    return lambda scope, effects: scope.message.remove(function.path, every=True)


def _table(function: TableFunction, sandbox: Sandbox) -> Action:
    default = compile_template(function.default or "")

    def not_found(value: str, scope: Scope, effects: Effects) -> str:
        if function.not_found == "error":
            cause = f'the table "{function.table}" has no row for this value'
            raise NoMatchError(cause, place=function.path, remedy="add one", data=value)
        scope.discarded |= function.not_found == "discard"
        # A default in an empty field would make up a fact, such as a ward that the patient left.
        is_kept = function.not_found == "keep" or not value
        return value if is_kept else default.fill(resolver(scope, effects))

    def act(scope: Scope, effects: Effects) -> None:
        message, table = scope.message, table_named(effects.world.variable(function.table))
        paths = [function.path] if function.to else message.each_place(function.path)
        values = [(path, message.get_value(path)) for path in paths]
        for path, value in values:
            found = table.look_up(value, function.from_column, function.to_column)
            if found is None:
                found = not_found(value, scope, effects)
            if found != value or (found and function.to):
                message.set_value(function.to or path, found)

    return act


def _template(function: TemplateFunction, sandbox: Sandbox) -> Action:
    template, plan = compile_template(function.template), sandbox.plan
    name = format_key(function.format or plan.channel.format, function.format_options)
    made: Any = plan.format_named(name)

    def act(scope: Scope, effects: Effects) -> None:
        scope.message = parsed(made, template.fill(resolver(scope, effects), made.escape))

    return act


def _split(function: SplitFunction, sandbox: Sandbox) -> Action:
    def act(scope: Scope, effects: Effects) -> None:
        before = len(effects.changes)
        for body in scope.message.split_at(function.path):
            effects.spawn(scope, body, scope.message.format)
        scope.discarded = not function.keep_original
        if scope.discarded and function.path and len(effects.changes) == before:
            remedy = "give the split a when, or filter such messages out first"
            raise NoMatchError(
                "nothing matches the split's path", place=function.path, remedy=remedy
            )

    return act


def _script(function: ScriptFunction, sandbox: Sandbox) -> Action:
    script = sandbox.script(function.script)
    return lambda scope, effects: sandbox.run(script, scope, effects)


_COMPILERS: dict[str, Callable[[Any, Sandbox], Action]] = {
    "set": _set,
    "copy": _copy,
    "remove": _remove,
    "table": _table,
    "template": _template,
    "split": _split,
    "database": lambda function, _: lookups.database(function),
    "webService": lambda function, _: lookups.web_service(function),
    "script": _script,
}
