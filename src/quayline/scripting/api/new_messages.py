"""The functions that make messages, and that send them on their way."""

from typing import Annotated

from quayline.connectors.requests import MEDIA_TYPES
from quayline.declarations import Checked
from quayline.errors import InvalidError
from quayline.expressions.tags import compile_template
from quayline.formats import Message, charsets
from quayline.formats.hl7.syntax import STANDARD
from quayline.formats.textual import TextFormat
from quayline.scripting.call import Body, Call, ResendError, parsed
from quayline.scripting.changes import Reply
from quayline.scripting.declare import script_function
from quayline.scripting.tag_values import resolver

NewBody = Annotated[Body, "A message, or text or bytes in the channel's format"]

_X12_START = "ISA*00**00**ZZ*A*ZZ*B*260314*0915*^*00501*1*0*T*:~"
# For each text format: its name in scripts, a message, a path in it, and the value there.
TEXT_FORMATS = {
    "hl7": ("HL7", r"MSH|^~\\&|LAB\rPID|1||7", "PID-3", "7"),
    "x12": ("X12", _X12_START + "NM1*IL*1*Okafor~", "NM1-3", "Okafor"),
    "edifact": ("EDIFACT", "UNH+1+ORDERS:D:96A:UN'BGM+220+A7'UNT+3+1'", "BGM-2", "A7"),
    "astm": ("ASTM", r"H|\\^&\rP|1|7\rL|1", "P-3", "7"),
    "xml": ("XML", "<patient><id>7</id></patient>", "/patient/id", "7"),
    "json": ("JSON", '{"patient": {"id": "7"}}', "/patient/id", "7"),
    "csv": ("CSV", r"id,name\n7,Okafor", "name", "Okafor"),
    "fixed": ("Fixed", "7  Okafor", "[1]", "7  Okafor"),
    "text": ("Text", "Okafor", "/", "Okafor"),
}
_TEMPLATE_STARTS = {
    "MSH": "hl7",
    "ISA": "x12",
    "UN": "edifact",
    "<": "xml",
    "{": "json",
    "[": "json",
}


def _declare_pair(name: str, title: str, text: str, path: str, value: str) -> None:
    def parse(call: Call, text: Annotated[str | bytes, "The whole message"]) -> Message:
        return parsed(call.effects.plan.format_named(name), text)

    def create(call: Call) -> Message:
        return call.effects.plan.format_named(name).create()

    parse.__doc__ = f"Reads {title} text as a message, with the channel's options if they apply."
    create.__doc__ = f"The least {title} message. Setting its nodes fills it in."
    parsing = f"return qie.parse{title}String(`{text}`).getValue('{path}');"
    setter = "setNode" if name == "fixed" else "setValue"  # without fields, it has only rows
    creating = (
        f"message = qie.create{title}Message();\n"
        f"message.{setter}('{path}', '{value}');\n"
        f"return message.getValue('{path}');"
    )
    for run, name_in_scripts, example in (
        (parse, f"parse{title}String", parsing),
        (create, f"create{title}Message", creating),
    ):
        heading = f"{run.__name__.capitalize()} {title}"
        script_function("qie", heading, name=name_in_scripts, example=example, result=value)(run)


for _name, _facts in TEXT_FORMATS.items():
    _declare_pair(_name, *_facts)


@script_function(
    "qie",
    "Escape for HL7",
    name="escapeHL7",
    example="return qie.escapeHL7('A&E');",
    result="A\\T\\E",
)
def escape_hl7(text: Annotated[str, "Plain text"]) -> str:
    """Escapes HL7's usual delimiters, to join text for setNode. setValue needs none of this."""
    return STANDARD.escape(text)


@script_function(
    "qie",
    "Unescape HL7",
    name="unescapeHL7",
    example="return qie.unescapeHL7(message.getNode('PID-5.1'));",
    result="Smith & Sons",
)
def unescape_hl7(text: Annotated[str, "Text with HL7's usual escapes"]) -> str:
    """Decodes escapes, as getValue does."""
    return charsets.readable(STANDARD.unescape(text, lambda: "utf-8"))


@script_function(
    "qie",
    "Fill in node tags",
    example="return qie.evaluateTemplate('<name>{PID-5.1}</name>', 'xml');",
    result="<name>Smith &amp; Sons</name>",
)
def evaluate_template(
    call: Call,
    template: Annotated[str, "Text with node tags. Never build it from a message's values"],
    format_name: Annotated[str | None, "The format to escape values for, or text for none"] = None,
) -> str:
    """Fills in a template's tags. Without a format, values are escaped as HL7, X12, EDIFACT, XML
    or JSON if the template starts like one."""
    compiled = compile_template(template)
    start = compiled.fixed_start.lstrip()
    begun = (name for mark, name in _TEMPLATE_STARTS.items() if start.startswith(mark))
    landing = call.effects.plan.format_named((format_name or next(begun, "text")).lower())
    escape = landing.escape if isinstance(landing, TextFormat) else None
    return compiled.fill(resolver(call.scope, call.effects), escape)


@script_function(
    "qie",
    "Spawn a message",
    example="""
        for (const result of message.getAllNodes('OBX')) {
          const child = qie.parseHL7String(message.toString());
          child.removeAllNodes('OBX');
          child.addChild('/', result);
          qie.spawnNewMessage(child);
        }
        message.discard();
    """,
    effect="Two messages go on, each with one OBX.",
)
def spawn_new_message(call: Call, message: NewBody) -> None:
    """In a mapping, makes a new message that goes on at the next nodes, ahead of later arrivals.
    It takes the message as it is now, and a copy of the message cache."""
    new = call.as_message(message)
    call.effects.spawn(call.scope, new.to_bytes(), new.format)


@script_function(
    "qie",
    "Add a message to this channel",
    example="""
        if (message.getValue('MSH-9.1') === 'ORU') {
          const update = qie.parseHL7String(message.toString());
          update.setNode('MSH-9', 'ADT^A08');
          qie.addInboundMessage(update);
        }
    """,
    effect="An ADT^A08 follows the result through the channel.",
)
def add_inbound_message(call: Call, message: NewBody) -> None:
    """Puts a message at the end of this channel's inbound queue. It skips the preprocessor.
    Text or bytes that do not parse go to the error queue, and fail nothing else."""
    own = call.own_format if isinstance(message, str | bytes) else message.format
    call.effects.add_inbound(call.scope, call.as_bytes(message), own)


@script_function(
    "qie",
    "Send to another channel",
    example="qie.sendToChannelQueue('archive', message);",
    effect="The channel archive receives the message.",
)
def send_to_channel_queue(
    call: Call,
    channel_id: Annotated[str, "A channel in this zone or in default", Checked("channel")],
    message: NewBody,
) -> None:
    """Queues a message for another channel's inbound queue. It arrives once, and in order."""
    call.effects.hand_over(channel_id, call.as_message(message))


@script_function(
    "qie",
    "Answer the sender",
    example="""
        const answer = qie.createHL7Message();
        answer.setNode('MSH-9', 'ACK');
        answer.setValue('MSA-1', 'AA');
        answer.setValue('MSA-2', source.getValue('MSH-10'));
        qie.postMessageResponse(answer);
    """,
    effect="The sender's reply has the segment MSA|AA|1.",
)
def post_message_response(
    call: Call,
    response: Annotated[Body, "A message, text or bytes; an object goes as JSON"],
    status: Annotated[int | None, "The HTTP status, if the sender used HTTP"] = None,
    content_type: Annotated[str | None, "The media type, if the sender used HTTP"] = None,
) -> None:
    """Gives the sender its reply, where the source has reply: pipeline or script. The first
    response counts."""
    body = call.as_bytes(response)
    call.effects.plan.limits.check_size(len(body))
    if status is not None and not 200 <= status <= 599:
        raise InvalidError("an HTTP status is from 200 to 599", data=str(status))
    if content_type is None and isinstance(response, Message):
        content_type = MEDIA_TYPES.get(response.format.name)
    call.effects.changes.append(Reply(body, status, content_type))


@script_function(
    "qie",
    "Ask for a resend",
    example="if (response.getValue('MSA-3') === 'Busy') qie.throwSendError('The lab is busy');",
    effect="A message whose ACK says Busy is sent again.",
)
def throw_send_error(
    call: Call, text: Annotated[object, "Why, for the channel's log"] = ""
) -> None:
    """In a response script, ends the script and has the message sent again after a pause."""
    if not isinstance(call.given, Message):
        remedy = "call message.error to fail a message"
        raise InvalidError("only a response script can ask for a resend", remedy=remedy)
    call.effects.log("warn", str(text) or "The response script asked for a resend.")
    raise ResendError("the response script asked for a resend")
