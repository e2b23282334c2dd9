"""`time.perf_counter` for kernels, through CPython's own C function, which needs no GIL."""

import ctypes
import sys
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_PUBLIC = sys.version_info >= (3, 13)
_SYMBOL = "plyforge_perf_counter"
_function = ctypes.pythonapi["PyTime_PerfCounterRaw" if _PUBLIC else "_PyTime_GetPerfCounter"]
# Cached code refers to the name, so it survives the address changing from run to run.
binding.add_symbol(_SYMBOL, ctypes.cast(_function, ctypes.c_void_p).value)


@intrinsic
def now(_typing: Any) -> Any:
    """Seconds, on the scale of `time.perf_counter`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        ticks, seconds = ir.IntType(64), ir.DoubleType()
        if _PUBLIC:
            result = cgutils.alloca_once(builder, ticks)
            kind = ir.FunctionType(ir.IntType(32), [result.type])
            builder.call(cgutils.get_or_insert_function(builder.module, kind, _SYMBOL), [result])
            nanoseconds = builder.load(result)
        else:
            kind = ir.FunctionType(ticks, [])
            read = cgutils.get_or_insert_function(builder.module, kind, _SYMBOL)
            nanoseconds = builder.call(read, [])
        return builder.fmul(builder.sitofp(nanoseconds, seconds), seconds(1e-9))

    return types.float64(), generate
