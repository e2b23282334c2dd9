"""Numba's compiler, without the steps that kernels do not need. Each start without a cache pays."""

import itertools
import operator
import secrets
from collections.abc import Callable
from typing import Any

from llvmlite import binding
from numba import config, types
from numba.core import ir
from numba.core.bytecode import FunctionIdentity
from numba.core.codegen import JITCodeLibrary, get_host_cpu_features
from numba.core.compiler import CompilerBase, DefaultPassBuilder, Flags, compile_extra
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, Signature, infer_global
from numba.core.untyped_passes import IRProcessing
from numba.cpython.builtins import do_minmax
from numba.extending import lower_builtin

OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}

# For closures, `with` blocks, array expressions and the like, which no kernel has.
UNUSED_PASSES = frozenset(
    {
        "with_lifting",
        "inline_closure_likes",
        "make_function_op_code_to_jit_function",
        "inline_inlinables",
        "find_literally",
        "literal_unroll",
        "LiteralPropagation",
        "inline_overloads",
        "nopython_rewrites",
    }
)

# Numba names a symbol by counters that every process starts alike. Two cached kernels from
# different processes could then share a helper's name, and one would run the other's code.
FunctionIdentity._unique_ids = itertools.count(secrets.randbits(62))


def cpu_features(name: str, features: str) -> str:
    """What to compile for. With AVX-512, the kernels get 512-bit instructions and gathers; the
    first Xeons to have those lower their clock for the one, and are slow at the other."""
    if name not in ("skylake-avx512", "cascadelake", "cooperlake"):
        return features
    return features.replace("+avx512", "-avx512").replace("+evex512", "-evex512")


if config.CPU_NAME is None and config.CPU_FEATURES is None:
    config.CPU_FEATURES = cpu_features(binding.get_host_cpu_name(), get_host_cpu_features())


class Pipeline(CompilerBase):
    def define_pipelines(self) -> list[Any]:
        if self.state.library is None:
            codegen = self.state.targetctx.codegen()
            self.state.library = _KernelLibrary(codegen, self.state.func_id.func_qualname)
            self.state.library.enable_object_caching()
        manager = DefaultPassBuilder.define_nopython_pipeline(self.state)
        manager.passes = [step for step in manager.passes if step[0].name() not in UNUSED_PASSES]
        manager.add_pass_after(_DirectExtremes, IRProcessing)
        manager.finalize()
        return [manager]


def compile_helper(function: Callable[..., Any], arguments: Any, **options: bool) -> Any:
    flags = Flags()
    cpu_target.options.parse_as_flags(flags, OPTIONS | options | {"nopython": True})
    flags.no_compile = flags.no_cpython_wrapper = True
    contexts = cpu_target.typing_context, cpu_target.target_context
    library = _HelperLibrary(cpu_target.target_context.codegen(), function.__name__)
    result = compile_extra(*contexts, function, arguments, None, flags, {}, library, Pipeline)
    if not options["forceinline"]:  # inlined, rare code would take registers from the busy loop
        library.get_function(result.fndesc.mangled_name).add_function_attribute("noinline")
    return result


class _KernelLibrary(JITCodeLibrary):
    def _optimize_functions(self, ll_module: Any) -> None:
        """Numba's own method also sets its passes up for each function that is only declared."""
        ll_module.data_layout = self._codegen._data_layout
        for function in ll_module.functions:
            if not function.is_declaration:
                passes, builder = self._codegen._function_pass_manager()
                passes.run(function, builder)

    def _optimize_final_module(self) -> None:
        """Numba optimises twice, to remove the counting of references in between."""
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class _HelperLibrary(_KernelLibrary):
    """Keeps a helper as IR, for the kernel that links it to optimise and assemble.

    Numba would do both at every level of nesting, which more than doubles the first start.
    """

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


def _direct(builtin: Callable[..., Any], beats: Callable[..., Any]) -> Callable[..., Any]:
    def extreme(*numbers: Any) -> Any:
        return builtin(*numbers)

    class Typing(AbstractTemplate):
        key = extreme

        def generic(self, args: Any, keywords: Any) -> Any:
            plain = tuple(map(types.unliteral, args))
            return Signature(self.context.unify_types(*plain), plain, None)

    @lower_builtin(extreme, types.VarArg(types.Any))
    def call(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return do_minmax(context, builder, signature.args, args, beats)

    infer_global(extreme, types.Function(Typing))
    return extreme


_EXTREMES = {"max": _direct(max, operator.gt), "min": _direct(min, operator.lt)}


@register_pass(mutates_CFG=False, analysis_only=False)
class _DirectExtremes(FunctionPass):
    """Numba builds a whole library for each form of `max` and `min`; these are one instruction."""

    _name = "direct_extremes"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            for assignment in block.find_insts(ir.Assign):
                if isinstance(name := assignment.value, ir.Global) and name.name in _EXTREMES:
                    name.value = _EXTREMES[name.name]
        return True
