"""Adds the members and items that a JSON path names but a document lacks."""

from quayline.errors import NodeError
from quayline.formats.json import syntax, tree
from quayline.formats.json.paths import Items, Match, Member, Step, bracket_for, children, select
from quayline.formats.json.tree import Node
from quayline.limits import Limits

_MOST_SKIPPED = 1000


def create(root: Match, steps: tuple[Step, ...], leaf: Node, limits: Limits) -> None:
    """The new branch is built apart and joined last, so that a failure changes nothing."""
    holder, steps = _deepest(root, steps)
    branch = _new_child(steps[0])
    _grow(branch, steps[1:]).become(leaf)
    if holder.depth >= limits.nesting:
        raise limits.too_deep()
    branch = tree.read(branch.text(), limits, depth=holder.depth + 1)[1]
    if not holder.depth and isinstance(steps[0], Items) and is_new(holder.node):
        array = Node.of("[]")
        _attach(array, steps[0], branch)
        holder.node.become(array)
    else:
        _attach(holder.node, steps[0], branch)


def is_new(root: Node) -> bool:
    """An empty message may still turn out to be an array."""
    return root.kind == "{" and not root.contents.children


def name_member(member: Node, name: str, parent: Node) -> None:
    """Its colon is spaced like that of its neighbours."""
    siblings = parent.contents.children
    colon = siblings[-1].label.rpartition('"')[2] if siblings else ":"
    member.name, member.label = name, syntax.quote(name) + colon


def _deepest(root: Match, steps: tuple[Step, ...]) -> tuple[Match, tuple[Step, ...]]:
    """The first node on the way that exists, and the steps still to go from there."""
    holder, taken = root, 0
    while taken + 1 < len(steps) and (found := next(select(root, steps[: taken + 1]), None)):
        holder, taken = found, taken + 1
    while holder.node.kind == "[" and isinstance(steps[taken], Member):
        if not (items := holder.node.contents.children):
            return holder, (Items(), *steps[taken:])
        holder = Match(items[0], holder.node, holder.depth + 1)
    return holder, steps[taken:]


def _grow(node: Node, steps: tuple[Step, ...]) -> Node:
    for step in steps:
        if found := children(node, step):
            node = found[0]
        else:
            _attach(node, step, child := _new_child(step))
            node = child
    return node


def _new_child(step: Step) -> Node:
    child = Node.of("null")
    for each in step.filters if isinstance(step, Items) else ():
        if each.operator != "=":
            cause = "nothing matches, and the filter does not say what to create"
            raise NodeError(cause, remedy="use a filter with =, or addChild")
        _grow(child, each.key).become(Node.of(syntax.quote(each.wanted)))
    return child


def _attach(parent: Node, step: Step, child: Node) -> None:
    bracket = bracket_for(step)
    container = Node.of("[]" if bracket == "[" else "{}") if parent.kind == "n" else parent
    if container.kind != bracket:
        cause = f"the path goes through a node that is no {'array' if bracket == '[' else 'object'}"
        raise NodeError(cause, remedy="replace that node with setNode first")
    if isinstance(step, Items):
        _fill_up_to(container, step)
    elif step.name is None:
        raise NodeError("nothing matches, and * does not say what to create", remedy="give a name")
    else:
        name_member(child, step.name, container)
    container.contents.append(child)
    parent.become(container)


def _fill_up_to(array: Node, step: Items) -> None:
    skipped = (step.position or 1) - 1 - len(step.passing(array))
    if skipped > _MOST_SKIPPED:
        cause = f"the position is more than {_MOST_SKIPPED:,} past the end of the array"
        raise NodeError(cause, remedy="add the items in order")
    filler = _new_child(step).text()
    for _ in range(skipped):
        array.contents.append(Node.of(filler))
