"""Shows how channels are doing, and deploys, starts and stops them."""

import asyncio
from dataclasses import dataclass
from typing import Literal

from quayline.access.callers import Access, Right
from quayline.declarations import Declared
from quayline.errors import InvalidError, UnavailableError
from quayline.operations import rollout
from quayline.operations.addresses import AddressTeller, listed
from quayline.operations.alerts import CurrentAlert, current_alerts
from quayline.operations.call import Call, OnChannel, view_of
from quayline.operations.declare import Effect, operation
from quayline.operations.deploy_gate import DeployGate, Gated
from quayline.operations.nodes import NodeStatus, nodes_of
from quayline.operations.paging import Paged
from quayline.pipeline.plan import Plan
from quayline.runtime.status import Activity
from quayline.storage.objects import ChannelState, Deployment, Saved

_STATE_AFTER = {
    "start": ChannelState.STARTED,
    "resume": ChannelState.STARTED,
    "pause": ChannelState.PAUSED,
    "stop": ChannelState.STOPPED,
}
_DESTINATION_ACTIONS = ("pause", "resume", "retry", "skip")


@dataclass(frozen=True, kw_only=True)
class GetStatus(Paged):
    channel_id: str | None = None
    """Leave it out for every channel."""

    def locate(self, call: Call) -> None:
        if self.channel_id is not None:
            call.find("channel", self.channel_id)


@dataclass(frozen=True, kw_only=True)
class _Standing(Declared):
    id: str
    zone: str
    state: str
    """started, paused, stopped or undeployed."""
    saved_revision: str
    deployed_revision: str | None = None
    undeployed_changes: bool


@dataclass(frozen=True, kw_only=True)
class ChannelStatus(Activity, _Standing):  # the last base's fields come first
    pass


@dataclass(frozen=True, kw_only=True)
class StatusList(Declared):
    channels: list[ChannelStatus]
    alerts: list[CurrentAlert]
    nodes: list[NodeStatus] | None = None
    """Of an engine on PostgreSQL."""
    next_cursor: str | None = None


@operation(Access.READ, Right.VIEW, Effect.READS, tool=True)
async def get_status(call: Call, arguments: GetStatus) -> StatusList:
    """Gives each channel's state, saved and deployed revision, queue depths and ages, rates, and
    errors grouped by kind and node, and the current alerts. It holds no message content."""
    wanted = arguments.channel_id
    channels = call.visible("channel") if wanted is None else [call.find("channel", wanted)]
    page, cursor = arguments.page(call, channels, lambda each: each.id)
    activities = await call.engine.workers.activity([each.id for each in page])
    activities |= {name: Activity(fault=fault) for name, fault in call.engine.unfit.items()}
    deployments = call.engine.configuration.objects.deployments(wanted)
    statuses = [_status(each, deployments.get(each.id), activities.get(each.id)) for each in page]
    alerts = await current_alerts(call, wanted)
    return StatusList(channels=statuses, alerts=alerts, nodes=nodes_of(call), next_cursor=cursor)


def _status(
    saved: Saved, deployment: Deployment | None, activity: Activity | None
) -> ChannelStatus:
    return ChannelStatus(
        id=saved.id,
        zone=saved.zone,
        state=deployment.state.value if deployment else "undeployed",
        saved_revision=saved.revision,
        deployed_revision=deployment.revision if deployment else None,
        undeployed_changes=not deployment
        or (deployment.text, deployment.stamp) != (saved.text, saved.stamp),
        **vars(activity or Activity()),
    )


@dataclass(frozen=True, kw_only=True)
class ControlChannel(Gated, OnChannel):
    action: Literal["deploy", "start", "stop", "pause", "resume", "retry", "skip"]
    node_id: str | None = None
    """One destination, to pause, resume, retry now, or skip the message at its head."""

    def __post_init__(self) -> None:
        if self.node_id is None and self.action in ("retry", "skip"):
            raise InvalidError("this action is for one destination", remedy="name it as nodeId")
        if self.node_id is not None and self.action not in _DESTINATION_ACTIONS:
            remedy = f"leave nodeId out, or use one of: {', '.join(_DESTINATION_ACTIONS)}"
            raise InvalidError("this action is for a whole channel", remedy=remedy)

    def locate(self, call: Call) -> None:
        call.ids["action"] = self.action
        call.find("channel", self.channel_id, Right.EDIT if self.action == "deploy" else None)
        if self.action == "deploy":
            call.caller.require_access(Access.FULL)
        plan = call.engine.workers.plan_of(self.channel_id)
        if plan and self.node_id and self.node_id in plan.channel.destinations:
            call.ids["nodeId"] = self.node_id


@dataclass(frozen=True, kw_only=True)
class Controlled(Declared):
    channel_id: str
    state: str
    deployed_revision: str


@operation(Access.MANAGE, Right.MANAGE, Effect.CHANGES, tool=True)
async def control_channel(call: Call, arguments: ControlChannel) -> Controlled:
    """Deploys, starts, stops, pauses or resumes a channel. A deploy puts the saved revision live,
    starts a channel that is new, needs full access, is confirmed by the person, and stops if a
    sample's expectations fail. Pause stops the source and lets the queues drain."""
    # A caller who hangs up must not leave a worker changed and the configuration not.
    deployment = await asyncio.shield(_control(call, arguments))
    return Controlled(
        channel_id=deployment.channel_id,
        state=deployment.state.value,
        deployed_revision=deployment.revision,
    )


async def _control(call: Call, arguments: ControlChannel) -> Deployment:
    engine, channel_id = call.engine, arguments.channel_id
    objects = engine.configuration.objects
    async with engine.changing[channel_id]:
        if arguments.action == "deploy":
            await _deploy(call, call.find("channel", channel_id, Right.EDIT), arguments.override)
        elif (deployment := objects.deployment(channel_id)) is None:
            raise InvalidError("the channel has never been deployed", remedy="deploy it first")
        elif channel_id in engine.unfit:
            raise UnavailableError(engine.unfit[channel_id], remedy="mend it, and deploy again")
        elif arguments.node_id is not None:
            await engine.workers.control_destination(
                channel_id, arguments.node_id, arguments.action
            )
        else:
            state = _STATE_AFTER[arguments.action]
            await engine.workers.set_state(channel_id, state)
            with engine.in_charge():
                objects.set_deployment(channel_id, deployment.revision, state)
        return objects.deployments(channel_id)[channel_id]


async def _deploy(call: Call, saved: Saved, override: bool) -> None:
    engine = call.engine
    plan, gate = engine.plan_of(saved), DeployGate(call, override)
    question = _deploy_question(call, saved, plan, engine.workers.plan_of(saved.id))
    call.confirm(
        question,
        otherwise=f"run: quayline channel deploy {saved.id}",
        view=view_of("channel", saved.id),
    )
    call.ids["revision"] = saved.revision
    await gate.admit_deploy(plan)
    if not engine.plan_of(saved).runs_like(plan):
        raise UnavailableError(
            "something that the channel uses has just changed", remedy="try again"
        )
    state = await rollout.deploy(engine, plan)
    engine.unfit.pop(saved.id, None)
    with engine.in_charge():
        engine.configuration.objects.set_deployment(saved.id, saved.revision, state)


def _deploy_question(call: Call, saved: Saved, plan: Plan, running: Plan | None) -> str:
    lines = [f'Deploy revision {plan.revision} of the channel "{plan.channel.id}"?']
    if running:
        lines.append(
            f"It replaces revision {running.revision}, and handles live messages from now on."
        )
    else:
        lines.append("The channel starts, and handles live messages from now on.")
    if old_zone := call.engine.configuration.objects.zones_being_left().get(saved.id):
        lines.append(
            f'It moves from the zone "{old_zone}" to "{saved.zone}", '
            "whose users can then read its stored messages."
        )
    lines += listed(AddressTeller(call).of_channel(saved, plan))
    return "\n".join(lines)
