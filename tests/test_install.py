"""The package as users get it, away from the checkout."""

import subprocess
import sys
import sysconfig
import venv

import httpx2

from tests.support.engine import Engine
from tests.support.reference import Reference, verdict
from tests.support.shared import ROOT


def test_the_wheel_holds_all_that_the_reference_channel_needs(tmp_path):
    home = tmp_path / "venv"
    venv.create(home)
    install = [sys.executable, "-m", "pip", "--python", home / "bin" / "python", "install"]
    subprocess.run([*install, "--quiet", "--no-deps", ROOT], check=True)
    # This lends it our libraries, but not the .pth file that points at the checkout.
    [packages] = home.glob("lib/*/site-packages")
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    where = [home / "bin" / "python", "-c", "import quayline; print(quayline.__file__)"]
    assert subprocess.check_output(where, text=True, cwd=tmp_path).startswith(str(packages))

    with Engine(tmp_path, command=[home / "bin" / "quayline"]) as engine:
        assert verdict(Reference(engine).feed(500))["delivered"] == 500
        for address in ("/help", "/help/mcp/audit", "/help/style.css"):
            assert httpx2.get(engine.url + address, trust_env=False).status_code == 200
