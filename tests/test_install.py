"""The package as users get it, away from the checkout."""

import subprocess

from tests.support import calls
from tests.support.engine import Engine
from tests.support.reference import Reference, verdict


def test_the_wheel_holds_all_that_the_reference_channel_needs(installed, tmp_path):
    [packages] = installed.glob("lib/*/site-packages")
    where = [installed / "bin" / "python", "-c", "import quayline; print(quayline.__file__)"]
    assert subprocess.check_output(where, text=True, cwd=tmp_path).startswith(str(packages))

    with Engine(tmp_path, command=[installed / "bin" / "quayline"]) as engine:
        assert verdict(Reference(engine).feed(500))["delivered"] == 500
        for address in ("/", "/help", "/help/mcp/audit", "/help/style.css"):
            assert calls.get(engine.url + address).status_code == 200
