"""The private parts of Ray that core/pools/connection.py relies on. No Ray is started here."""

import inspect
import pkgutil
import re

import pytest

ray = pytest.importorskip("ray")
connection = pytest.importorskip("plyforge.core.pools.connection")

# Each hook, with the code in Ray that must look it up at run time for a patch to take effect.
HOOKS = {
    "ray._private.ray_constants.ENABLE_RAY_CLUSTER": "ray._private.services",
    "ray._private.services.start_api_server": "ray._private.node",
}
FIX = "Adapt core/pools/connection.py before raising Ray's upper bound in pyproject.toml."


def source_of(module):
    return inspect.getsource(pkgutil.resolve_name(module))


def test_every_hook_is_listed():
    assert set(re.findall(r"ray\._[\w.]+", inspect.getsource(connection))) == HOOKS.keys()


@pytest.mark.parametrize(("hook", "user"), HOOKS.items())
def test_ray_has_the_hook_and_uses_it(hook, user):
    module, _, name = hook.rpartition(".")
    assert hasattr(pkgutil.resolve_name(module), name), f"{hook} is gone. {FIX}"
    lookup = hook.removeprefix("ray._private.")
    assert lookup in source_of(user), f"{user} no longer uses {hook}. {FIX}"


def test_ray_registers_the_exit_handler_that_we_remove():
    is_registered = "atexit.register(shutdown" in source_of(ray.shutdown.__module__)
    assert is_registered, f"Ray no longer registers ray.shutdown with atexit. {FIX}"
