import json

import pytest

from quayline.errors import InvalidError
from quayline.limits import MIB, Limits
from quayline.scripting.api import FUNCTIONS
from quayline.scripting.sandbox import Script
from quayline.scripting.syntax import check_syntax
from tests.support.hl7 import admission
from tests.support.pipeline import logged, scripted
from tests.support.shared import field_faults

EXAMPLE_MESSAGE = (
    b"MSH|^~\\&|LAB|NORTH|ENGINE|MAIN|20260314101500||ORU^R01|1|P|2.5.1\r"
    b"PID|1||7^^^NORTH^MR~88^^^STATE^PI||Smith \\T\\ Sons^Robin\r"
    b"OBX|1|NM|8867-4||72\rOBX|2|NM|8310-5||36.8\r"
)


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda each: f"{each.object}.{each.name}")
def test_each_functions_example_gives_its_stated_result(function):
    script = f"qie.info([(() => {{ {function.example} }})()])"
    outcome = scripted(script).run(EXAMPLE_MESSAGE)
    assert function.name in function.example
    assert json.loads(outcome.log[-1].text) == [function.result]


# Each is a place where a script could leave something. `o['a' + 'b']` hides a name from the rule
# that gives a script a fresh runtime, so that the frozen one is what is tested.
HIDING_PLACES = [
    "this",
    "Math",
    "JSON",
    "qie",
    "qie.info",
    "console",
    "message",
    "source",
    "message.getValue",
    "arguments.callee",
    "Object['proto' + 'type']",
    "Array['proto' + 'type']",
    "[].map",
    "[].sort",
    "({}).toString",
    "Error",
    "new TypeError()['__pro' + 'to__']",
    "message['__pro' + 'to__']",
    "message.constructor",
    "(() => {})['__pro' + 'to__']",
    "(() => {}).constructor",
    "[].values()['__pro' + 'to__']",
    "[].values().map(String)['__pro' + 'to__']",
    "new Map().keys()['__pro' + 'to__']",
    "new Set().keys()['__pro' + 'to__']",
    "'a'.matchAll(/a/g)['__pro' + 'to__']",
    "'a'[Symbol.iterator]()['__pro' + 'to__']",
    "(function* () {})['__pro' + 'to__']",
    "(function* () {})()['__pro' + 'to__']['__pro' + 'to__']",
    "Iterator.from({next() {}})['__pro' + 'to__']",
    "new Uint8Array()['__pro' + 'to__']['__pro' + 'to__']",
    "Object.getOwnPropertyDescriptor(this, 'message').get",
    "Object.getOwnPropertyDescriptor(Object['proto' + 'type'], 'toString').set ?? {}",
    "__run",
]


@pytest.mark.parametrize("place", HIDING_PLACES)
@pytest.mark.parametrize("runtime", ["warm", "fresh"])
def test_nothing_left_on_an_object_is_seen_by_the_next_message(place, runtime):
    script = f"const spot = {place}; qie.info(String(spot.left)); spot.left = 'SECRET';"
    script += "// Promise" * (runtime == "fresh")
    assert Script(script).needs_fresh_runtime == (runtime == "fresh")
    graph = scripted(script)
    assert [logged(graph.run()) for _ in range(2)] == [["undefined"], ["undefined"]]


@pytest.mark.parametrize(
    ("leave", "look"),
    [
        ("left = 1", "typeof left"),
        ("var left = 1", "typeof left"),
        ("left = 1; throw 1", "typeof left"),
        ("this[Symbol.for('left')] = 1", "typeof this[Symbol.for('left')]"),
        ("Object.defineProperty(this, 'left', {value: 1})", "typeof left"),
        ("Object.setPrototypeOf(this, {left: 1})", "typeof left"),
        ("left = 1; Object.freeze(this)", "typeof left"),
        ("String.prototype.left = 1", "typeof ''.left"),
        ("const E = Error; E.prepareStackTrace = () => 1", "typeof Error.prepareStackTrace"),
        ("const E = Error; E.stackTraceLimit = 3", "Error.stackTraceLimit == 3 || undefined"),
        ("/(a)/.exec('a')", "typeof RegExp.$1"),
        ("Promise.resolve().then(() => { left = 1 })", "typeof left"),
        ("(async () => { await 0; left = 1 })()", "typeof left"),
        ("[].map.constructor('(as' + 'ync () => { await 0; left = 1 })()')()", "typeof left"),
        ("this['ev' + 'al']('(as' + 'ync () => { await 0; left = 1 })()')", "typeof left"),
    ],
)
def test_what_one_message_sets_the_next_does_not_see(leave, look):
    graph = scripted(
        f"if (message.getValue('MSH-10') == 'first') {{ {leave} }} else qie.info({look})"
    )
    graph.run(admission("first"))
    assert logged(graph.run()) == logged(graph.run()) == ["undefined"]


@pytest.mark.parametrize("fault", field_faults("script"))
def test_an_undeclared_variable_does_not_carry_one_patient_into_the_next_message(fault):
    graph = scripted(
        "if (message.checkNodeIsNotBlank('PID-5.1')) family = message.getValue('PID-5.1');"
        "message.setValue('PID-6', family);"
    )
    assert b"Robin|Okafor" in graph.run(admission("1")).outputs[0].body
    assert graph.run(admission("2", family="")).failures[0].facts.error_class == "ReferenceError"


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("for (i = 0, sum = 0; i < 4; i++) sum += i; qie.info(sum)", "6"),
        ("qie.info('a'); return; qie.info('b')", "a"),
        (
            "class E extends Error { constructor() { super(); this.name = 'E' } } "
            "qie.info(new E().name)",
            "E",
        ),
        ("const o = {}; o.toString = () => 'own'; qie.info(`${o}`)", "own"),
        ("const a = []; a.values = 3; qie.info(a.values)", "3"),
        ("function F() {} F.prototype.toString = () => 'f'; qie.info(`${new F()}`)", "f"),
        ("String.prototype.shout = function () { return this + '!' }; qie.info('a'.shout())", "a!"),
        ("Math.double = (n) => 2 * n; qie.info(Math.double(2))", "4"),
        ("escape = 'mine'; qie.info(escape)", "mine"),
        ("return (async () => qie.info(await Promise.resolve('late')))()", "late"),
        ("Promise.resolve('late').then(qie.info)", "late"),
        ("qie.info(new Function('a', 'return a + 1')(1))", "2"),
        ("qie.info({a: [1, null]})", '{"a":[1,null]}'),
        ("console.log('n', 1, [2])", "n 1 [2]"),
        ("message.setValue('PID-1', 7); qie.info(message.getValue('PID-1'))", "7"),
        ("message.setValue('PID-5', 'x'); qie.info(source.getValue('PID-5.1'))", "Okafor"),
        (
            "message.setValue('PID-5', 'x'); message = source; "
            "qie.info(message.getValue('PID-5.1'))",
            "Okafor",
        ),
        (
            "try { message.getValue('PID.5') } catch (e) { qie.info(e.message.slice(0, 8)) }",
            "column 4",
        ),
    ],
)
def test_javascript_as_analysts_write_it_works(script, expected):
    graph = scripted(script)
    assert logged(graph.run()) == logged(graph.run()) == [expected]


def test_a_script_has_no_way_out():
    names = (
        "require process fetch setTimeout std os Deno XMLHttpRequest __host __hostError __spoiled"
    )
    for mark in ("", "// Promise"):
        script = "".join(f"qie.info(typeof {name});" for name in names.split()) + mark
        assert set(logged(scripted(script).run())) == {"undefined"}
    assert scripted("return import('os')").run().failures


@pytest.mark.parametrize("mark", ["", "// Promise"])
@pytest.mark.parametrize(
    ("statement", "error_class", "text"),
    [
        ("mesage.getValue('PID-5')", "ReferenceError", "mesage is not defined"),
        ("message.getValue('PID.5')", "Error", "column 4: the path needs a hyphen"),
        ("message.setValue('PID-5', undefined)", "TypeError", "value must be text, not undefined"),
        ("message.setValue('PID-5', {})", "TypeError", "value must be text, not object"),
        ("message.setValue('PID-5', Number('x'))", "TypeError", "value is NaN"),
        ("source.setValue('PID-5', 'x')", "Error", "source is read-only"),
        ("message = 'text'", "TypeError", "message must be a message"),
        ("throw Object.assign(new Error('x'), {name: 'Okafor'})", None, "Okafor: x"),
    ],
)
def test_an_error_gives_its_place_in_the_users_own_script(statement, error_class, text, mark):
    [failure] = scripted("1", f"{mark}\nconst a = 1;\n    {statement};\nqie.info(a)").run().failures
    facts = failure.facts
    assert (facts.kind, facts.node, facts.function, facts.line) == ("script", "map", 1, 3)
    assert 5 <= facts.column <= 5 + len(statement)
    assert facts.error_class == error_class
    assert text in failure.text


def test_a_forged_stack_cannot_carry_a_number_out_as_a_place():
    script = (
        "throw Object.defineProperty(new Error(), 'stack', {value: 'at eval_script:70412:70412'})"
    )
    assert scripted(script).run().failures[0].facts.line is None


@pytest.mark.parametrize(
    ("script", "kind"),
    [
        ("const all = []; for (;;) all.push('x'.repeat(1e5) + all.length)", "memory"),
        ("all = []; for (;;) all.push({})", "memory"),
        ("(function again() { again() })()", "script"),
    ],
)
def test_running_out_of_memory_or_stack_costs_that_message_only(script, kind):
    guarded = f"if (message.getValue('MSH-10') == 'bomb') {{ {script} }} qie.info('fine')"
    graph = scripted(guarded, limits=Limits(script_memory_bytes=16 * MIB))
    assert graph.run(admission("bomb")).failures[0].facts.kind == kind
    assert logged(graph.run()) == ["fine"]


def test_a_flood_of_log_lines_is_cut_off():
    lines = logged(scripted("for (let n = 0; n < 5000; n++) qie.info(n)").run())
    assert len(lines) == 1001
    assert "left out" in lines[-1]


@pytest.mark.parametrize(
    ("script", "place"),
    [
        ("let a = 1;\n  let b = = 2;", "line 2, column 11"),
        ("if (a) {\n  b();\n", "line 2, column 7"),
        ("}, function () {", "line 1"),
        ("}\nfunction other() {", "line 2"),
    ],
)
def test_a_syntax_error_has_its_place_even_if_it_tries_to_leave_the_wrapper(script, place):
    with pytest.raises(InvalidError, match=place):
        check_syntax(script)


def test_a_syntax_error_keeps_the_scripts_words_apart():
    with pytest.raises(InvalidError) as caught:
        check_syntax("let okafor; let okafor;\nx = okafor okafor")
    assert "okafor" not in str(caught.value)
