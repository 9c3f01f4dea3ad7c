import asyncio
import json
import os
import socket
from contextlib import ExitStack, contextmanager

import pytest
from pydicom import uid
from pydicom.data import get_testdata_file
from pynetdicom import AE, evt

from quayline import system
from quayline.connections.base import AwayError
from quayline.connectors.base import Delivered, Rejected, Transient
from quayline.errors import ParseError
from tests.support.certificates import Authority
from tests.support.channels import channel, destination, mapping, port_of
from tests.support.dicom_peers import StoreScp, data_set_of, dcmtk, image, storescu
from tests.support.disks import disk_full
from tests.support.engine import eventually, free_port
from tests.support.sending import SERVICES, destination_settings, opened, send_one

pytestmark = pytest.mark.anyio
LIMIT = 1_000_000
PRIVATE_CLASS = "1.3.6.1.4.1.32473.1"


@pytest.fixture
def anyio_backend():
    return "asyncio", {"use_uvloop": True}


@pytest.fixture(scope="module", autouse=True)
def limits(engine):
    engine.set("limits.messageBytes", LIMIT)


def dicom(port, **keys):
    return {"type": "dicom", "port": port, **keys}


def listening(engine, *nodes, reply="auto", **keys):
    feed = channel(*nodes, source=dicom(free_port(), **keys), format="dicom")
    feed["source"]["reply"] = reply
    engine.deploy(feed)
    return feed


def compressed(folder, number):
    """By DCMTK, as lossless JPEG."""
    path = folder / f"{number}.dcm"
    plain = get_testdata_file("CT_small.dcm", download=False)
    assert dcmtk("dcmcjpeg", plain, path).returncode == 0
    return path.read_bytes()


async def failure_of(keys):
    with pytest.raises(AwayError) as raised:
        await destination_settings(keys).test(SERVICES, write=False)
    assert raised.value.remedy
    return raised.value


def test_objects_pass_from_storescu_to_storescp_unchanged(engine, tmp_path):
    sent = [
        (image(1), "-xe"),
        (image(2, 900_000, uid.ImplicitVRLittleEndian), "-xi"),
        (image(3, syntax=uid.ExplicitVRBigEndian), "-xb"),
        (image(4, syntax=uid.DeflatedExplicitVRLittleEndian), "-xd"),
        (compressed(tmp_path, 5), "-xs"),
    ]
    with StoreScp(tmp_path, "+xa") as direct, StoreScp(tmp_path, "+xa") as archive:
        feed = listening(engine, destination(dicom(archive.port)))
        for port in (direct.port, port_of(feed)):
            for file, syntax in sent:
                assert storescu(port, tmp_path, [file], syntax, "-aet", "CT1").returncode == 0
        eventually(lambda: engine.status(feed["id"])["destinations"][0]["delivered"], len(sent))
        assert list(map(data_set_of, archive.files)) == list(map(data_set_of, direct.files))
        assert uid.JPEGLosslessSV1.encode() in archive.files[-1][:400]
    metadata = engine.stored(feed["id"], "SELECT metadata FROM messages")[0][0]
    assert json.loads(metadata)["CALLING_AE_TITLE"] == "CT1"


async def test_a_private_storage_class_passes(engine):
    feed, file = listening(engine), image(1, sop_class=PRIVATE_CLASS)
    assert isinstance(await send_one(dicom(port_of(feed)), file), Delivered)
    ((stored,),) = engine.stored(feed["id"], "SELECT body FROM messages")
    assert data_set_of(stored) == data_set_of(file)


async def test_only_the_named_titles_get_in(engine):
    port = port_of(listening(engine, aeTitle="ENGINE", callingAeTitles=["CT1"]))
    assert dcmtk("echoscu", "-aec", "ENGINE", "-aet", "CT1", "127.0.0.1", port).returncode == 0
    said = dcmtk("echoscu", "-aec", "OTHER", "-aet", "CT1", "127.0.0.1", port).stdout
    assert "Called AE Title Not Recognized" in said
    failure = await failure_of(dicom(port, calledAeTitle="ENGINE"))
    assert (failure.stage, failure.cause) == ("signIn", "the receiver does not know callingAeTitle")


def test_too_large_an_object_is_refused_and_the_next_is_taken(engine, tmp_path):
    feed = listening(engine)
    files = [image(1, 3 * LIMIT), image(2, LIMIT), image(3)]
    said = storescu(port_of(feed), tmp_path, files, "--no-halt").stdout
    assert (said.count("CannotUnderstand"), said.count("Response (Success)")) == (2, 1)
    status = engine.status(feed["id"])
    assert (status["received"], status["refused"]) == (1, 2)


def test_with_a_full_disk_the_listener_is_out_of_resources(engine, tmp_path):
    port = port_of(listening(engine))
    assert storescu(port, tmp_path, [image(1)]).returncode == 0
    with disk_full(engine):
        assert "OutOfResources" in storescu(port, tmp_path, [image(2)]).stdout
    eventually(lambda: "(Success)" in storescu(port, tmp_path, [image(2)]).stdout)


@pytest.mark.filterwarnings("ignore:Invalid value for VR UI")
async def test_failures_reach_the_sender_and_nothing_of_an_object_is_logged(engine, tmp_path):
    feed = listening(engine, mapping("throw new Error()", then=()), reply="pipeline")
    odd = image(123456).replace(b"2.25.1.123456", b"Okafor.Robin1")
    assert (await send_one(dicom(port_of(feed)), odd)).error_code == "0110"
    with socket.create_connection(("127.0.0.1", port_of(feed)), 30) as connection:
        connection.sendall(b"\x01\x00\xff\xff\xff\xffOkafor")  # a PDU of 4 GiB
        with pytest.raises(ConnectionError):
            connection.recv(1) or connection.sendall(bytes(50_000_000))
    assert "Okafor" not in engine.log


async def test_a_silent_caller_is_dropped_and_a_busy_listener_says_so(engine):
    port = port_of(listening(engine, maxAssociations=1, timeoutSeconds=3))
    with socket.create_connection(("127.0.0.1", port), 30) as silent:
        silent.sendall(b"\x01\x00\x00")
        await asyncio.sleep(0.3)
        assert "no more associations" in (await failure_of(dicom(port))).cause
        assert silent.recv(1) == b""


def tls_options(folder, authority, identity):
    texts = {"key": identity.key, "own": identity.certificate, "ca": authority.certificate}
    for name, text in texts.items():
        (folder / name).write_text(text)
    return "+tls", folder / "key", folder / "own", "+cf", folder / "ca"


async def test_tls_checks_both_sides(engine, tmp_path):
    authority = Authority()
    options = tls_options(tmp_path, authority, authority.issue())
    tls = authority.issue().settings | {"ca": authority.certificate}
    with StoreScp(tmp_path, *options) as archive:
        feed = listening(engine, destination(dicom(archive.port, tls=tls)), tls=tls)
        assert storescu(port_of(feed), tmp_path, [image(1)], "+tla", *options[3:]).returncode
        assert storescu(port_of(feed), tmp_path, [image(2, 500_000)], *options).returncode == 0
        eventually(lambda: engine.status(feed["id"])["destinations"][0]["delivered"], 1)
        assert list(map(data_set_of, archive.files)) == [data_set_of(image(2, 500_000))]
        assert "not trusted" in (await failure_of(dicom(archive.port, tls={}))).cause
        anonymous = dicom(archive.port, tls={"ca": authority.certificate})
        assert (await failure_of(anonymous)).stage in ("tls", "signIn")


async def test_an_association_is_reused_then_released_also_with_many_files_open(tmp_path):
    system.allow_many_open_files()
    with StoreScp(tmp_path) as archive, ExitStack() as many:
        for _ in range(1100):
            many.callback(os.close, os.open(os.devnull, os.O_RDONLY))
        classes = [uid.CTImageStorage, uid.MRImageStorage] * 3
        files = [image(number, sop_class=each) for number, each in enumerate(classes)]
        async with opened(dicom(archive.port)) as send:
            for file in files:
                await send(file)
            assert archive.log.count("Association Acknowledged") == 2
            await asyncio.to_thread(eventually, lambda: archive.log.count("Association Release"), 2)
            assert isinstance(await send(data_set_of(image(9))), Delivered)
        assert len(archive.files) == 7


async def test_what_the_receiver_or_the_format_rules_out_costs_only_that_object(tmp_path):
    with StoreScp(tmp_path) as archive:
        async with opened(dicom(archive.port)) as send:
            assert (await send(compressed(tmp_path, 1))).error_code == "0122"
            assert isinstance(await send(image(2)), Delivered)
            assert (await send(image(3, sop_class=PRIVATE_CLASS))).error_code == "0122"
            with pytest.raises(ParseError):
                await send(b"MSH|^~\\&|")
            assert isinstance(await send(image(4)), Delivered)


@pytest.mark.parametrize("option", ["--refuse", "--abort-during", "--abort-after"])
async def test_a_refused_or_aborted_association_is_an_outage(tmp_path, option):
    with StoreScp(tmp_path, option) as archive, pytest.raises(AwayError) as raised:
        await send_one(dicom(archive.port), image(1, 500_000))
    assert "timed out" not in raised.value.cause


@contextmanager
def answering(statuses):
    entity = AE()
    entity.add_supported_context(uid.SecondaryCaptureImageStorage)
    handlers = [(evt.EVT_C_STORE, lambda _: statuses.pop(0))]
    entity.start_server(("127.0.0.1", port := free_port()), block=False, evt_handlers=handlers)
    try:
        yield port
    finally:
        entity.shutdown()


async def test_statuses_are_classified_as_the_standard_has_them():
    meanings = {0x0000: Delivered, 0xB000: Delivered, 0xB007: Delivered, 0xA700: Transient}
    meanings |= {0xA7FF: Transient, 0x0124: Transient, 0xA900: Rejected, 0xC123: Rejected}
    with answering(list(meanings)) as port:
        async with opened(dicom(port)) as send:
            results = [await send(image(1)) for _ in meanings]
    assert list(map(type, results)) == list(meanings.values())
    assert json.loads(results[1].response)["status"] == "B000"
    assert results[-1].error_code == "C123"
