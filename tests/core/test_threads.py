import builtins
import io
import os
import sys

import pytest

from plyforge.core.threads import thread_count


@pytest.mark.skipif(sys.platform != "linux", reason="CPU quotas are Linux's")
def test_the_default_keeps_to_a_containers_cpu_quota(monkeypatch):
    def with_quota(path, *rest, real=open, **options):
        is_quota = path == "/sys/fs/cgroup/cpu.max"
        return io.StringIO("300000 100000") if is_quota else real(path, *rest, **options)

    thread_count(None)  # import before patching
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)))
    monkeypatch.setattr(os.path, "exists", lambda _: True)
    monkeypatch.setattr(builtins, "open", with_quota)
    assert (thread_count(None), thread_count(8)) == (3, 8)
