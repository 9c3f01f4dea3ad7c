from contextlib import suppress

import pytest

from quayline.errors import InvalidError
from quayline.limits import MIB, Limits
from quayline.scripting.effects import Effects
from quayline.scripting.sandbox import Script, ScriptError
from quayline.scripting.scope import Scope
from quayline.scripting.syntax import check_syntax
from tests.support.hl7 import admission
from tests.support.pipeline import logged, scripted
from tests.support.shared import field_faults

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
    "StringUtils",
    "StringUtils.trim",
    "qie.parseDate('1980')['__pro' + 'to__']",
    "qie.parseDate('1980').constructor.of",
    "qie.parseDate('1980').toJSON",
    "qie.stringToBytes('a')['__pro' + 'to__']",
    "StringUtils.split('a')['__pro' + 'to__']",
    "qie.createXMLMessage()['__pro' + 'to__']",
    "new TextDecoder()['__pro' + 'to__']",
    "((strings) => strings.raw)`a`",
    "(() => { try { message.getValue('?') } catch (error) { return error } })()",
]


@pytest.mark.parametrize("place", HIDING_PLACES)
@pytest.mark.parametrize("runtime", ["warm", "fresh"])
def test_nothing_left_on_an_object_is_seen_by_the_next_message(place, runtime):
    script = f"const spot = {place}; qie.info(String(spot.kept)); spot.kept = 'SECRET';"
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
        (
            "throw Object.defineProperty(Error(), 'message', {get() { left = 1 }})",
            "typeof left",
        ),
        ("throw Object.assign(Error(), {name: {toString() { left = 1 }}})", "typeof left"),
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
        ("Promise.reject(1).catch(() => qie.info('caught'))", "caught"),
        ("['a'].forEach(async (each) => qie.info(await each))", "a"),
        ("qie.info(Object.groupBy([1], String))", '{"1":[1]}'),
        ("qie.info(new Set([1]), JSON.stringify([qie.parseTextString('a')]))", '[1] ["a"]'),
        ("console.table([1])", "[1]"),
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
        ("message.getNode('OBX-5', 2)", "TypeError", "getNode takes at most 1 argument"),
        ("qie.createHL7Message().discard()", "TypeError", "works only on message itself"),
        ("source.error('x')", "TypeError", "works only on message itself"),
        ("'éééééééééééééééééééééééé' + a.b.c", "TypeError", "cannot read property"),
        ("if (a) throw 'No MRN: ' + a; else throw `Other`", None, "No MRN: 1"),
        ("messageCache.setValue('a', [new Set([1])])", "TypeError", "JSON cannot: Set"),
        ("qie.postMessageResponse(new ArrayBuffer(2))", "TypeError", "JSON cannot: ArrayBuffer"),
        ("qie.unescapeHL7('\\\\XE9\\\\')", "Error", "character set"),
        ("throw {code: 7}", None, '{"code":7}'),
        ("(async () => { await 0; nope })()", "ReferenceError", "nope"),
        ("[1].forEach(async () => nope)", "ReferenceError", "nope"),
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


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("mark", ["", "// Promise"])
def test_an_error_in_a_published_function_has_both_places(line_end, mark):
    objects = [
        published("outer", f"{mark}\nfunction outer() {{\n  return inner();\n}}", line_end),
        published("inner", "\n\n\nconst inner = () => 'é' + missing;", line_end),
    ]
    script = f"qie.info(site);{line_end}  String('é'); outer();"
    graph = scripted(script, objects=objects, scriptVariables={"site": "a\nb"})
    [failure] = graph.run().failures
    assert (failure.facts.line, failure.facts.column) == (2, 16)
    assert failure.stack.splitlines() == [
        'at inner (function "inner", line 4, column 27)',
        'at outer (function "outer", line 3, column 10)',
        "at <anonymous> (line 2, column 16)",
    ]


def published(name, script, line_end="\n"):
    return {"kind": "function", "id": name, "script": script.replace("\n", line_end)}


@pytest.mark.parametrize("mark", ["", "// Promise"])
def test_published_functions_and_script_variables_start_anew_for_each_message(mark):
    library = """
        const seen = []; let count = 0;
        class Counter { static count = 0 }
        function note() { return [seen.push(1), ++count, ++Counter.count, note.count ??= 1] }
    """
    script = f"qie.info(note(), site.wards.push('4W')); note.count++; {mark}"
    objects, variables = [published("notes", library)], {"site": {"wards": []}}
    graph = scripted(script, objects=objects, scriptVariables=variables)
    assert logged(graph.run()) == logged(graph.run()) == ["[1,1,1,1] 1"]


@pytest.mark.parametrize(
    ("role", "script", "given"),
    [
        ("preprocessor", "bytesOut = qie.bytesToString(bytesIn)", b"SECRET"),
        ("preprocessor", "bytesOut = bytesIn; throw 1", b"SECRET"),
        (
            "preprocessor",
            "const own = Object.create(Uint8Array['proto' + 'type']);"
            "return Object.defineProperty(own, 'a', {enumerable: true, get() { left = 1 }})",
            b"SECRET",
        ),
        ("response", "left = response; message = response", None),
        ("node", "message = qie.parseTextString('SECRET'); messageCache.setValue('a', 1)", None),
    ],
)
def test_what_one_script_is_given_the_next_does_not_see(role, script, given):
    graph = scripted(
        "qie.info(typeof bytesIn, typeof bytesOut, typeof response, typeof left,"
        "messageCache.getKeys(), message.getValue('MSH-10'), source.getValue('MSH-10'))"
    )
    plan, sandbox = graph.program.plan, graph.program.sandbox
    scope, effects = Scope.without_message(plan.format), Effects(plan, graph, lambda *_: None)
    with suppress(ScriptError):
        sandbox.run(sandbox.script(script, role), scope, effects, given or scope.message.copy())
    assert logged(graph.run(admission("2"))) == ["undefined " * 4 + "[] 2 2"]


def test_a_message_that_took_the_place_of_message_can_be_discarded():
    outcome = scripted(
        "const other = qie.createHL7Message(); message = other; other.discard()"
    ).run()
    assert (outcome.failures, outcome.discarded_by) == ([], "map")


def test_all_that_python_hands_a_script_is_plain_javascript():
    script = """
        const given = [qie.stringToBytes('a'), StringUtils.split('a'), qie.parseDate('1980')];
        given.push(source);
        try { message.getValue('?') } catch (error) { given.push(error, error.cause ?? {}) }
        given.push(qie.info, qie.info.constructor);
        qie.info(given.flatMap((each) => [each.__class__, each.__globals__]).filter(Boolean));
        qie.info(given[4].stack.includes('.py'), Object.keys(source));
        try { new source.constructor(2) } catch (error) { qie.info(error.name) }
    """
    assert logged(scripted(script).run()) == ["[]", "false []", "TypeError"]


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
        ("a = 1;\rb = 'éé' 2;", "line 2, column 10"),
        ("a = 1 / 2;\nb = /\\/(/g;\nc = /d/;", "line 2, column 5"),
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
