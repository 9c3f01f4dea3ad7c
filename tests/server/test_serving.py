"""`serve`."""

import json

from tests.support.engine import free_port, hastened, quayline


def refusal(folder, *options, **keys):
    done = quayline("serve", "--data", folder, *options, **keys)
    assert (done.returncode, "Traceback" in done.stderr) == (1, False), done.stderr
    return done.stderr


def test_the_data_folder_is_its_owners_alone(engine):
    for path in (engine.data, *engine.data.iterdir()):
        assert path.stat().st_mode & 0o077 == 0, path


def test_a_second_engine_on_one_folder_is_refused_and_the_first_goes_on(engine):
    impatient = hastened("quayline.server.supervisor", _SECONDS_FOR_LOCK=0.1)
    printed = refusal(engine.data, "--port", free_port(), command=impatient)
    assert "another engine is running on this data folder" in printed
    assert json.loads(engine.cli("status", "--json")) == []


def test_a_taken_port_is_named(engine, tmp_path):
    printed = refusal(tmp_path, "--port", engine.port)
    assert f"cannot listen on 127.0.0.1:{engine.port}: address already in use" in printed


def test_plain_http_is_served_on_loopback_only(engine, tmp_path):
    printed = refusal(tmp_path, "--host", "0.0.0.0", "--port", engine.port)
    assert ("loopback only" in printed, "--public-url" in printed) == (True, True)


def test_a_folder_that_others_share_is_not_made_private(tmp_path):
    (tmp_path / "theirs").touch()
    tmp_path.chmod(0o1777)
    assert "shared with others" in refusal(tmp_path, "--port", 0)
    assert tmp_path.stat().st_mode & 0o777 == 0o777
