"""Tells the person who confirms a change where messages would newly come from or go."""

from quayline.documents.library import Library
from quayline.documents.variable import TextVariable
from quayline.operations.call import Call
from quayline.operations.views import is_content
from quayline.pipeline.plan import Plan


def new_addresses(plan: Plan, running: Plan | None) -> list[str]:
    def addresses(of: Plan | None) -> list[str]:
        connectors = of.channel.connectors.values() if of else ()
        return [address for connector in connectors for address in connector.addresses()]

    return [each for each in dict.fromkeys(addresses(plan)) if each not in addresses(running)]


def listed(call: Call, addresses: list[str], *libraries: Library) -> list[str]:
    """The question passes through the assistant's client, so content variables keep their tags."""
    objects = call.engine.configuration.objects
    lines = ["New addresses:" if addresses else "It uses no new address."]
    # Only those that the objects name: masking any other would show that a guess matched it.
    named = "".join(each.text for each in objects.all() if each.kind in ("channel", "connection"))
    hidden = {
        each.text: f"{{v:{each.id}}}"
        for library in libraries
        for each in library.objects.values()
        if isinstance(each, TextVariable) and each.value and f":{each.id}}}" in named
        if (saved := objects.get("variable", each.id)) and is_content(saved)
    }
    for address in addresses:
        for text in sorted(hidden, key=len, reverse=True):
            address = address.replace(text, hidden[text])
        # An address is the assistant's text, so it must not be able to forge a line.
        lines.append("- " + "".join(each if each.isprintable() else "?" for each in address))
    return lines
