"""The decorators that every kernel is compiled with."""

import hashlib
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm
import numba
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, Flags, compile_extra
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin
from numba.misc.appdirs import AppDirs

# The numpy error model drops division checks, and with them the reference counting around inner calls.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def _cache_folder() -> Path:
    """A folder for this exact set of kernels: numba's own key ignores callees in other files, and bounds checking."""
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    for source in sorted(Path(__file__).parent.rglob("*.py")):
        digest.update(source.read_bytes())
    root = os.environ.get("NUMBA_CACHE_DIR") or AppDirs("forest-tuner", appauthor=False).user_cache_dir
    return Path(root) / digest.hexdigest()[:16]


CACHE_FOLDER = _cache_folder()


def kernel(function: Callable[..., Any]) -> Any:
    """Compile an entry point that Python calls. It is cached on disk where there is a folder to write to."""
    compiled = numba.njit(pipeline_class=_EntryCompiler, **_OPTIONS)(function)
    usual_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(CACHE_FOLDER)
    try:
        CACHE_FOLDER.mkdir(parents=True, exist_ok=True)
        if os.access(CACHE_FOLDER, os.W_OK):
            compiled.enable_caching()
    except OSError:
        pass
    finally:
        numba.config.CACHE_DIR = usual_folder
    return compiled


def routine(function: Callable[..., Any]) -> Any:
    """Mark a function that only kernels call, with positional arguments."""
    return _link_into_callers(function, inline=False)


def inlined(function: Callable[..., Any]) -> Any:
    """The same, for one that should cost them no call."""
    return _link_into_callers(function, inline=True)


class _EntryLibrary(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        """Leave loops as written. Most run a few times, so unrolled ones spend their time choosing a remainder."""
        options = llvm.create_pipeline_tuning_options(speed_level=3)
        options.loop_unrolling = options.loop_vectorization = options.loop_interleaving = False
        builder = llvm.create_pass_builder(self._codegen._tm, options)
        passes = builder.getModulePassManager()
        passes.add_refprune_pass()
        passes.run(self._final_module, builder)


class _EntryCompiler(Compiler):
    def define_pipelines(self) -> Any:
        self.state.library = _EntryLibrary(self.state.targetctx.codegen(), self.state.func_id.func_qualname)
        self.state.library.enable_object_caching()
        return super().define_pipelines()


class _LinkOnly(JITCodeLibrary):
    """LLVM code that waits to be optimised, and turned into machine code, as part of an entry point."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


def _link_into_callers(function: Callable[..., Any], inline: bool) -> Any:
    """Under njit, every level of calls would optimise all that lies below it again: three times the compile time."""

    @cache
    def compiled(*kinds: Any) -> Any:
        flags = Flags()
        flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = flags.nrt = True
        flags.error_model, flags.forceinline = _OPTIONS["error_model"], inline
        typing, target = cpu_target.typing_context, cpu_target.target_context
        library = _LinkOnly(target.codegen(), function.__qualname__)
        return compile_extra(typing, target, function, kinds, None, flags, {}, library=library)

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
