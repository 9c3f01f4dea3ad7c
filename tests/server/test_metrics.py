"""`/metrics`."""

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support import calls
from tests.support.channels import channel, destination, mllp
from tests.support.engine import eventually, free_port
from tests.support.hl7 import admission
from tests.support.pages import blocks
from tests.support.peers import send


def scrape(engine, token=None):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    return calls.get(f"{engine.url}/metrics", headers=headers)


@pytest.fixture(scope="module")
def text(engine):
    nodes = destination(name="up"), destination(mllp(free_port()), name="down")
    document = channel(*nodes, first=["up", "down"], id="adt")
    engine.deploy(document)
    send(document, admission("1", "Zebulon"), admission("2"), b"Zebulon")
    eventually(lambda: engine.status("adt")["queues"], {"inbound": 0, "outbound": 2, "error": 1})
    eventually(lambda: engine.call("get_status")["alerts"])
    return scrape(engine, engine.token("read", audience="api")).text


def test_the_metrics_tell_what_happened_and_hold_no_content(text):
    samples = [each for family in text_string_to_metric_families(text) for each in family.samples]

    def value(name, **labels):
        named = (each for each in samples if each.name == f"quayline_{name}")
        [found] = [each.value for each in named if labels.items() <= each.labels.items()]
        return found

    assert value("received_total", channel="adt", zone="default") == 3
    assert (value("delivered_total", node="up"), value("delivered_total", node="down")) == (2, 0)
    assert value("queue_messages", queue="outbound") == 2
    assert value("destination_state", node="down", state="retrying") == 1
    assert value("destination_state", node="down", state="running") == 0
    assert value("errors", node="source") == value("alerts", condition="errors", id="adt") == 1
    assert 0 < value("disk_free_bytes") < value("disk_size_bytes")
    assert "Zebulon" not in text


def test_the_manual_lists_every_metric(text):
    rows = [row for kind, row in blocks("operating/monitoring") if kind == "row"]
    served = {line.split()[2] for line in text.splitlines() if line.startswith("# TYPE")}
    of_any_engine = {name for name in served if "_cluster_" not in name}
    assert {row["Metric"] for row in rows if "Metric" in row} == of_any_engine


@pytest.mark.usefixtures("text")
def test_a_scraper_needs_an_api_token_and_sees_only_its_users_zones(engine):
    assert scrape(engine).status_code == scrape(engine, engine.token()).status_code == 401
    engine.call("add_zone", name="lab")
    engine.call("add_user", name="scraper", grants={"lab": "view"})
    engine.save(channel(id="results", zone="lab"))
    seen = scrape(engine, engine.token("read", "scraper", "api")).text
    assert ('"results"' in seen, '"adt"' in seen) == (True, False)
