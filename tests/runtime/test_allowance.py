"""The timer that ends a stuck runner. It needs a process of its own, since pytest uses it too."""

import subprocess
import sys

PROGRAM = """
from quayline.system import allow_at_least, end_process_after

for earlier in (None, 0, 100, 1000, 10_000):
    allow_at_least(1000)
    if earlier is not None:
        end_process_after(earlier)
    allow_at_least(1000)
    print(round(end_process_after(0), -2))
"""


def test_an_allowance_holds_whatever_the_timer_was_set_to():
    left = subprocess.check_output([sys.executable, "-c", PROGRAM], text=True)
    assert left.split() == ["1000.0"] * 5
