"""HTTP calls to the tests' own servers. The library's five seconds are few on a busy machine."""

from functools import partial

import httpx2

_OPTIONS = {"trust_env": False, "verify": False, "timeout": 120}

client = partial(httpx2.Client, **_OPTIONS)
get = partial(httpx2.get, **_OPTIONS)
post = partial(httpx2.post, **_OPTIONS)
