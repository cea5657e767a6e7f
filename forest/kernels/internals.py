"""Every use of numba's undocumented parts. If a release breaks one, tests/forest/test_internals.py says which.

The other modules use only `numba.extending`, and the `context` and `builder` that it hands to an intrinsic.
"""

import pickle
from collections.abc import Callable
from functools import cache
from typing import Any, Protocol

import llvmlite.binding as llvm
import numba
from numba.core import cgutils, ir
from numba.core.caching import NullCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, CompileResult, Flags, compile_extra
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.ir_utils import build_definitions, get_definition, guard
from numba.core.registry import cpu_target
from numba.core.serialize import dumps
from numba.core.typed_passes import InlineOverloads
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr, infer_global
from numba.core.untyped_passes import IRProcessing
from numba.extending import lower_builtin
from numba.misc.appdirs import AppDirs

__all__ = ["EntryCompiler", "cache_in", "cgutils", "has_avx2", "link_into_callers", "type_fields", "user_cache_folder"]


class EntryCompiler(Compiler):
    """Compiles an entry point with its loops left as written.

    Most run a few times, so unrolled or vectorised ones would spend their time choosing a remainder.
    """

    def define_pipelines(self) -> Any:
        self.state.library = _EntryLibrary(self.state.targetctx.codegen(), self.state.func_id.func_qualname)
        self.state.library.enable_object_caching()
        return super().define_pipelines()


class _EntryLibrary(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        options = llvm.create_pipeline_tuning_options(speed_level=3)
        options.loop_unrolling = options.loop_vectorization = options.loop_interleaving = False
        builder = llvm.create_pass_builder(self._codegen._tm, options)
        passes = builder.getModulePassManager()
        passes.add_refprune_pass()
        passes.run(self._final_module, builder)


class _LinkOnly(JITCodeLibrary):
    """LLVM code that waits to be optimised, and turned into machine code, as part of an entry point."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


@register_pass(mutates_CFG=False, analysis_only=False)
class _NoneFields(FunctionPass):
    """Turns an argument's fields that are None into a constant False, so that numba drops what they guard."""

    _name = "forest_none_fields"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        def type_of(value: Any) -> Any:
            if isinstance(value, ir.Arg):
                return state.args[value.index]
            if isinstance(value, ir.Expr) and value.op == "getattr":
                owner = type_of(guard(get_definition, state.func_ir, value.value))
                fields = getattr(owner, "fields", None)
                return fields.get(value.attr) if isinstance(fields, dict) else None
            return None

        assignments = [each for block in state.func_ir.blocks.values() for each in block.find_insts(ir.Assign)]
        absent = [each for each in assignments if isinstance(each.value, ir.Expr) and type_of(each.value) == numba.none]
        for assignment in absent:
            assignment.value = ir.Const(False, assignment.loc)
        if absent:
            state.func_ir._definitions = build_definitions(state.func_ir.blocks)
        return bool(absent)


class _RoutineCompiler(Compiler):
    def define_pipelines(self) -> Any:
        (pipeline,) = super().define_pipelines()
        pipeline.add_pass_after(_NoneFields, IRProcessing)
        # After inlining, such as of bool(None), numba drops stores through pointers, taking them for dead code.
        pipeline.passes = [step for step in pipeline.passes if step[0] is not InlineOverloads]
        pipeline.finalize()
        return [pipeline]


def link_into_callers(function: Callable[..., Any], inline: bool, error_model: str) -> Any:
    """Under njit, every level of calls would optimise all that lies below it again: three times the compile time."""

    @cache
    def compiled(*kinds: Any) -> Any:
        flags = Flags()
        flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = flags.nrt = True
        flags.error_model, flags.forceinline = error_model, inline
        typing, target = cpu_target.typing_context, cpu_target.target_context
        library = _LinkOnly(target.codegen(), function.__qualname__)
        return compile_extra(
            typing, target, function, kinds, None, flags, {}, library=library, pipeline_class=_RoutineCompiler
        )

    class Call(AbstractTemplate):
        key = staticmethod(function)

        def generic(self, args: Any, keywords: Any) -> Any:
            return None if keywords else compiled(*map(numba.types.unliteral, args)).signature

    infer_global(function, numba.types.Function(Call))

    @lower_builtin(function, numba.types.VarArg(numba.types.Any))
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        callee = compiled(*signature.args)
        context.add_linking_libs([callee.library])
        return context.call_internal(builder, callee.fndesc, signature, args)

    return function


class CodeStore(Protocol):
    """Where a kernel's machine code is kept, under a key that describes the CPU and the arguments' types."""

    def read(self, key: str) -> bytes | None: ...
    def write(self, key: str, code: bytes) -> None: ...


def cache_in(store: CodeStore, dispatcher: Any) -> None:
    """Replace numba's own cache, which trusts its files: a damaged one raises on every later run, or crashes."""

    class Cache(NullCache):
        def load_overload(self, signature: Any, context: Any) -> Any:
            context.refresh()
            code = store.read(_key(signature, context.codegen()))
            return None if code is None else CompileResult._rebuild(context, *pickle.loads(code))

        def save_overload(self, signature: Any, result: Any) -> None:
            if not result.library.has_dynamic_globals:  # addresses in this process mean nothing in the next
                store.write(_key(signature, result.codegen), dumps(result._reduce()))

    dispatcher._cache = Cache()


def _key(signature: Any, codegen: Any) -> str:
    def described(kind: Any) -> Any:
        """The name of a named tuple's type leaves out the names of its fields."""
        return (kind.fields, *map(described, kind)) if isinstance(kind, numba.types.BaseNamedTuple) else str(kind)

    return repr((codegen.magic_tuple(), *map(described, signature)))


def type_fields(type_class: type) -> None:
    """Let kernels read the attributes that a numba type lists in its `fields`, a dict of their types by name."""

    @infer_getattr
    class Fields(AttributeTemplate):
        key = type_class

        def generic_resolve(self, kind: Any, name: str) -> Any:
            return kind.fields.get(name)


def has_avx2(context: Any) -> bool:
    return "+avx2" in context.codegen().magic_tuple()[2]


def user_cache_folder(application: str) -> str:
    return AppDirs(application, appauthor=False).user_cache_dir
