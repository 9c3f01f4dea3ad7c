"""The methods of `message` and `source`."""

from typing import Annotated

from quayline.formats import Message
from quayline.scripting.call import Call
from quayline.scripting.declare import script_function

Path = Annotated[str, "A node path"]
Node = Annotated[str, "Text as the format encodes it"]


@script_function(
    "message", "Read a value", example="return message.getValue('PID-5.1');", result="Smith & Sons"
)
def get_value(message: Message, path: Path) -> str:
    """The first match as plain text, with escapes decoded. Empty if there is none."""
    return message.get_value(path)


@script_function(
    "message",
    "Write a value",
    changes=True,
    example="""
        message.setValue('PID-5.1', 'A&E');
        return message.getNode('PID-5.1');
    """,
    result="A\\T\\E",
)
def set_value(message: Message, path: Path, value: Annotated[str, "Plain text"]) -> None:
    """Sets the first match to plain text, fully escaped. Creates what is missing."""
    message.set_value(path, value)


@script_function(
    "message",
    "Read a node",
    example="return source.getNode('PID-5');",
    result="Smith \\T\\ Sons^Robin",
)
def get_node(message: Message, path: Path) -> str:
    """The first match as it is encoded, so that a copy loses nothing. Empty if there is none."""
    return message.get_node(path)


@script_function(
    "message",
    "Write a node",
    changes=True,
    example="""
        message.setNode('PID-5', 'Doe^Jo');
        return message.getValue('PID-5.2');
    """,
    result="Jo",
)
def set_node(message: Message, path: Path, node: Node) -> None:
    """Sets the first match. Delimiters below its level are structure. Creates what is missing."""
    message.set_node(path, node)


@script_function(
    "message",
    "Read every node",
    example="return message.getAllNodes('OBX-5');",
    result=["72", "36.8"],
)
def get_all_nodes(message: Message, path: Path) -> list[str]:
    """Every match as it is encoded, in order."""
    return message.get_all_nodes(path)


@script_function(
    "message",
    "Read every value",
    example="return message.getAllValues('PID-3.1');",
    result=["7", "88"],
)
def get_all_values(message: Message, path: Path) -> list[str]:
    """Every match as plain text, in order."""
    return message.get_all_values(path)


@script_function("message", "Count nodes", example="return message.getCount('OBX');", result=2)
def get_count(message: Message, path: Path) -> int:
    """How many nodes match."""
    return message.get_count(path)


@script_function(
    "message",
    "Check that a node exists",
    example="return message.checkNodeExists('PV1');",
    result=False,
)
def check_node_exists(message: Message, path: Path) -> bool:
    """Whether any node matches, even an empty one."""
    return message.get_count(path) > 0


@script_function(
    "message", "Check for a blank", example="return message.checkNodeIsBlank('PID-4');", result=True
)
def check_node_is_blank(message: Message, path: Path) -> bool:
    """Whether the first match is missing, empty or only spaces."""
    return message.is_blank(path)


@script_function(
    "message",
    "Check for a value",
    example="return message.checkNodeIsNotBlank('PID-5');",
    result=True,
)
def check_node_is_not_blank(message: Message, path: Path) -> bool:
    """Whether the first match holds more than spaces."""
    return not message.is_blank(path)


@script_function(
    "message",
    "Add a child",
    changes=True,
    example="""
        message.addChild('/', 'ZPD|1|VIP');
        return message.getValue('ZPD-2');
    """,
    result="VIP",
)
def add_child(
    message: Message,
    path: Path,
    node: Node,
    name: Annotated[str | None, "The child's name, where the format needs one"] = None,
) -> None:
    """Adds a last child to the first match: a segment, repetition, element, member or row."""
    message.add_child(path, node, name)


@script_function(
    "message",
    "Insert before a node",
    changes=True,
    example="""
        message.insertBefore('PID', 'EVN|R01');
        return message.getValue('EVN-1');
    """,
    result="R01",
)
def insert_before(message: Message, path: Path, node: Node) -> None:
    """Adds a sibling before the first match, which must exist."""
    message.insert(path, node, after=False)


@script_function(
    "message",
    "Insert after a node",
    changes=True,
    example="""
        message.insertAfter('OBX[1]', 'NTE|1||Resting');
        return message.getValue('OBX[1]/NTE-3');
    """,
    result="Resting",
)
def insert_after(message: Message, path: Path, node: Node) -> None:
    """Adds a sibling after the first match, which must exist."""
    message.insert(path, node, after=True)


@script_function(
    "message",
    "Remove a node",
    changes=True,
    example="""
        message.removeFirstNode('OBX');
        return message.getAllNodes('OBX-5');
    """,
    result=["36.8"],
)
def remove_first_node(message: Message, path: Path) -> None:
    """Removes the first match, if there is one."""
    message.remove(path, every=False)


@script_function(
    "message",
    "Remove every node",
    changes=True,
    example="""
        message.removeAllNodes('OBX');
        return message.getCount('OBX');
    """,
    result=0,
)
def remove_all_nodes(message: Message, path: Path) -> None:
    """Removes every match."""
    message.remove(path, every=True)


@script_function(
    "message",
    "Read the whole message",
    example="return message.toString().slice(0, 3);",
    result="MSH",
)
def to_string(message: Message) -> str:
    """The whole message as text."""
    return message.get_node("/")


@script_function(
    "message",
    "Discard the message",
    example="if (!message.checkNodeExists('PV1')) message.discard();",
    effect="The message goes no further.",
)
def discard(call: Call) -> None:
    """Ends this branch once the script has finished. That is no error. In a response script it
    accepts a rejection, and in a preprocessor or reply script it does nothing."""
    call.scope.discarded = True


@script_function(
    "message",
    "Fail the message",
    example="if (message.checkNodeIsBlank('PID-7')) message.error('No birth date');",
    effect='The message fails with the text "No birth date".',
)
def error(call: Call, text: Annotated[object, "What went wrong"] = "") -> None:
    """Sends the message to the error queue once the script has finished."""
    if call.scope.error is None:
        call.scope.error = str(text)
