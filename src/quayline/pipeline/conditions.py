"""Compiles a condition, once for each deploy."""

import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from quayline.documents.rules import TESTS, Condition, Rule
from quayline.errors import InvalidError
from quayline.formats import Message
from quayline.scripting.effects import Effects
from quayline.scripting.sandbox import Sandbox
from quayline.scripting.scope import Scope
from quayline.scripting.script import Script

Predicate = Callable[[Scope, Effects], bool]
_Test = Callable[[str], bool]

_NUMBER = re.compile(r"\s*[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]{1,4})?\s*")


def compile_condition(condition: Condition, sandbox: Sandbox) -> Predicate:
    if condition.script is not None:
        return _script_predicate(sandbox.script(condition.script), sandbox)
    rules = [compile_rule(rule) for rule in condition.rules]
    decisive = condition.match == "any"

    def holds(scope: Scope, effects: Effects) -> bool:
        for rule in rules:
            if rule(scope.message) == decisive:
                return decisive
        return not decisive

    return holds


def _script_predicate(script: Script, sandbox: Sandbox) -> Predicate:
    def holds(scope: Scope, effects: Effects) -> bool:
        verdict = sandbox.run(script, scope, effects)
        # Taking nothing for false would let a forgotten `return` discard a whole feed.
        if verdict is None and not scope.discarded and scope.error is None:
            remedy = "end it with return true or return false"
            raise InvalidError("the condition's script returned nothing", remedy=remedy)
        return bool(verdict)

    return holds


def compile_rule(rule: Rule) -> Callable[[Message], bool]:
    operands = {name: getattr(rule, name) for name in TESTS if name != "blank"}
    tests = [_TESTS[name](operand) for name, operand in operands.items() if operand is not None]
    passes = tests[0] if len(tests) == 1 else lambda value: all(test(value) for test in tests)

    def holds(message: Message) -> bool:
        values = message.get_all_values(rule.path) or [""]
        blank_as_asked = rule.blank is None or rule.blank != any(map(str.strip, values))
        return (blank_as_asked and any(map(passes, values))) != rule.not_

    return holds


def _matching(pattern: str) -> _Test:
    from quayline.expressions.java_regex import compile_regex  # late: few channels need it

    compiled = compile_regex(pattern)
    return lambda value: compiled.fullmatch(value) is not None


def _comparing(compare: Callable[[Decimal], bool]) -> _Test:
    return lambda value: bool(_NUMBER.fullmatch(value)) and compare(Decimal(value))


_TESTS: dict[str, Callable[[Any], _Test]] = {
    "equals": lambda wanted: wanted.__eq__,
    "in_": lambda wanted: frozenset(wanted).__contains__,
    "contains": lambda wanted: lambda value: wanted in value,
    "starts_with": lambda wanted: lambda value: value.startswith(wanted),
    "matches": _matching,
    "greater_than": lambda bound: _comparing(lambda number: number > bound),
    "less_than": lambda bound: _comparing(lambda number: number < bound),
}
