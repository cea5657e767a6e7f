"""Words through which threads that are inside one kernel signal to each other.

Whatever a thread wrote before one of these operations is seen by a thread that sees the operation's effect.
"""

from typing import Any

from numba import types
from numba.extending import intrinsic

from forest.kernels.internals import cgutils
from forest.kernels.memory import element_address


@intrinsic
def atomic_read(_: Any, pointer: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.load_atomic(element_address(context, builder, pointer, args[0], cgutils.intp_t(0)), "acquire", 8)

    return types.int64(pointer), emit


@intrinsic
def atomic_add(_: Any, pointer: Any, amount: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        address = element_address(context, builder, pointer, args[0], cgutils.intp_t(0))
        return builder.atomic_rmw("add", address, args[1], "acq_rel")

    return types.int64(pointer, types.int64), emit


@intrinsic
def compare_and_swap(_: Any, pointer: Any, expected: Any, new: Any) -> Any:
    """Write `new` if the word holds `expected`, and say whether it did."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        address = element_address(context, builder, pointer, args[0], cgutils.intp_t(0))
        return builder.extract_value(builder.cmpxchg(address, args[1], args[2], "acq_rel", "acquire"), 1)

    return types.boolean(pointer, types.int64, types.int64), emit
