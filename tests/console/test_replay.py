from playwright.sync_api import expect

from tests.support.channels import channel, destination, mapping
from tests.support.console import open_tab, serious_faults
from tests.support.hl7 import admission
from tests.support.replays import fed, with_script

CHANGE = """
    if (message.getValue('MSH-10') == 1) throw new Error('no ward');
    message.setValue('PID-5.1', '<b>Ng</b>');
"""


def test_a_person_replays_a_change_and_then_adds_an_invented_sample(engine, open_console):
    document = fed(engine, channel(mapping(), destination()), map(admission, "123"))
    engine.save(with_script(document, CHANGE))
    page = open_console(engine, f"/channels/{document['id']}/replay")
    page.get_by_role("button", name="Replay").click()
    expect(page.get_by_text("PID-5.1 changed in 2 of 3; 1 now fails")).to_be_visible()
    example = page.get_by_role("region", name="The example")
    expect(example).to_contain_text("Error: no ward")

    page.reload()
    page.get_by_role("button", name="PID-5.1 changed for out in 2 of 3").click()
    page.get_by_text("Message 3").click()
    expect(example).to_contain_text("ADT^A01|3|P")
    expect(example.get_by_role("row").last).to_contain_text("Okafor<b>Ng</b>")
    assert serious_faults(page) == []

    open_tab(page, "Samples")
    page.get_by_role("button", name="Add a sample").click()
    page.get_by_text("Generate", exact=True).click()
    page.get_by_label("Seed").fill("7")
    page.get_by_role("button", name="Invent one").click()
    expect(page.get_by_role("textbox", name="Message")).to_contain_text("ADT^A01")
    assert serious_faults(page) == []
    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.get_by_role("heading", name="Admission, invented with seed 7")).to_be_visible()
    [sample] = engine.call("list_samples", channelId=document["id"])["samples"]
    stored = engine.call("get_sample", channelId=document["id"], sampleId=sample["id"])
    assert stored["body"] == engine.call("generate_sample", messageType="ADT", seed=7)["body"]
