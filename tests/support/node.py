"""Programs for Node: the official TypeScript MCP client, and an OpenID provider."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

_FOLDER = Path(__file__).parents[1] / "mcp" / "typescript"


@contextmanager
def node(script, *arguments):
    if not shutil.which("node") or not (_FOLDER / "node_modules").is_dir():
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("this needs Node, and the packages that scripts/install-peers then installs")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(["node", _FOLDER / script, *map(str, arguments)], **pipes) as process:
        try:
            yield process
        finally:
            process.kill()
