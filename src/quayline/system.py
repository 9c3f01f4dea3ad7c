"""All that is particular to an operating system. Linux and macOS are served."""

import fcntl
import ipaddress
import os
import resource
import signal
import socket
import sys
import time
from contextlib import suppress
from pathlib import Path

OVERDUE_EXIT = -signal.SIGALRM
"""The return code of a process that `end_process_after` ended."""

_SPARE_SECONDS = 0.01
_process_ends = 0.0


def sync_file(descriptor: int) -> None:
    if sys.platform == "darwin":
        fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)  # plain fsync stops at the drive's cache
    else:
        os.fdatasync(descriptor)


def sync_folder(folder: Path) -> None:
    """Make the folder's new and renamed entries outlive a power loss."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def try_lock(descriptor: int) -> bool:
    """Lock a file until every process that holds this descriptor has closed it or died."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def core_count() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def live_only_with(parent: int) -> None:
    """Leave stopping to the parent, and die with it. On macOS the closed link must do that."""
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core file would hold messages
    if sys.platform == "linux":
        import ctypes

        set_parent_death_signal = 1
        ctypes.CDLL(None).prctl(set_parent_death_signal, signal.SIGKILL)
    if os.getppid() != parent:
        sys.exit()


def interrupt_nobody() -> None:
    """Keep this process's share of the cores, but on waking let whoever is running finish."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


class Courtesy:
    """Lets others have the core between pieces of work, or an ACK waits out a time slice."""

    _SECONDS_AT_A_TIME = 0.0003

    def __init__(self) -> None:
        self._next = time.monotonic() + self._SECONDS_AT_A_TIME

    def give_way(self) -> None:
        if (began := time.monotonic()) > self._next:
            os.sched_yield()
            now = time.monotonic()  # on a crowded machine it keeps a third of the time for itself
            self._next = now + max(self._SECONDS_AT_A_TIME, (now - began) / 2)


def end_process_after(seconds: float) -> float:
    """Have the kernel end this process, whatever it is stuck in. Zero calls that off.

    Gives the seconds that were left of the previous allowance.
    """
    global _process_ends
    _process_ends = time.monotonic() + seconds if seconds else 0
    return signal.setitimer(signal.ITIMER_REAL, seconds)[0]


def allow_at_least(seconds: float) -> None:
    """As `end_process_after`, or a moment more, since the kernel's timer is slow to set."""
    if not seconds <= _process_ends - time.monotonic() <= seconds + _SPARE_SECONDS:
        end_process_after(seconds + _SPARE_SECONDS)


def cap_memory(size: int) -> None:
    with suppress(ValueError, OSError):  # macOS does not enforce one
        resource.setrlimit(
            resource.RLIMIT_DATA, (size, resource.getrlimit(resource.RLIMIT_DATA)[1])
        )


def give_back_memory() -> None:
    """glibc keeps what was freed in the middle of its heaps, such as closed files' caches."""
    import ctypes

    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


def allow_many_open_files() -> None:
    """The usual soft limit of 1,024 is less than one full listener needs."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 65_536 if hard == resource.RLIM_INFINITY else min(hard, 65_536)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


def keep_alive(connection: socket.socket) -> None:
    """Notice within two minutes that a peer has vanished, as it does when a VPN drops."""
    if sys.platform == "darwin":
        idle = socket.TCP_KEEPALIVE
    else:
        idle = socket.TCP_KEEPIDLE
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for option, value in ((idle, 60), (socket.TCP_KEEPINTVL, 15), (socket.TCP_KEEPCNT, 4)):
        connection.setsockopt(socket.IPPROTO_TCP, option, value)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def describe(error: OSError) -> str:
    """The system's fixed words for an error, without the file name that it may carry."""
    if isinstance(error, socket.gaierror):
        return "the host name was not found"
    return os.strerror(error.errno).lower() if error.errno else "the connection failed"
