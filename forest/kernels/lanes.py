"""Eight numbers that kernels compute with as one.

Lanes are plain LLVM vectors, so they become whatever vector instructions the CPU has, or scalar code. Operators work
lane by lane, and a scalar operand stands for eight copies of itself. Comparisons give lanes of booleans.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from forest.kernels.internals import cgutils, has_avx2
from forest.kernels.memory import element_address

LANES = 8
type Lanes = Any
_INT = ir.IntType(32)


class LanesType(types.Type):
    def __init__(self, dtype: types.Type) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: LanesType) -> None:
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.dtype).get_value_type(), LANES))


def _constant(numbers: Any) -> ir.Constant:
    return ir.Constant(ir.VectorType(_INT, LANES), list(numbers))


def _as_lanes(context: Any, builder: Any, value: Any, kind: Any, wanted: LanesType) -> Any:
    if isinstance(kind, LanesType):
        return value
    blank = ir.Constant(context.get_value_type(wanted), None)
    first = builder.insert_element(blank, context.cast(builder, value, kind, wanted.dtype), _INT(0))
    return builder.shuffle_vector(first, blank, _constant([0] * LANES))


def _shared_type(*kinds: Any) -> LanesType | None:
    found = {kind for kind in kinds if isinstance(kind, LanesType)}
    return found.pop() if len(found) == 1 else None


def _llvm(builder: Any, name: str, result: ir.Type, *args: Any) -> Any:
    """Call the LLVM intrinsic `name` for the vector type of the first argument."""
    function = ir.FunctionType(result, [arg.type for arg in args])
    full_name = f"llvm.{name}.v{LANES}{args[0].type.element.intrinsic_name}"
    return builder.call(cgutils.get_or_insert_function(builder.module, function, full_name), args)


def _define(function: Any, on_integers: Any, on_floats: Any, *, compares: bool = False) -> None:
    """Teach numba a function of two operands, at least one of them lanes."""

    def result_type(left: Any, right: Any) -> LanesType | None:
        shared = _shared_type(left, right)
        return LanesType(types.boolean) if shared and compares else shared

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        shared: Any = _shared_type(*signature.args)
        operands = (_as_lanes(context, builder, *pair, shared) for pair in zip(args, signature.args, strict=True))
        return (on_floats if isinstance(shared.dtype, types.Float) else on_integers)(builder, *operands)

    type_callable(function)(lambda _: result_type)
    for kinds in ((LanesType, LanesType), (LanesType, types.Number), (types.Number, LanesType)):
        lower_builtin(function, *kinds)(emit)


def _comparison(sign: str) -> tuple[Callable[..., Any], Callable[..., Any]]:
    return (lambda b, x, y: b.icmp_signed(sign, x, y)), (lambda b, x, y: b.fcmp_ordered(sign, x, y))


def _choice(compare: Callable[..., Any]) -> Callable[..., Any]:
    return lambda builder, x, y: builder.select(compare(builder, x, y), x, y)


def minimum(left: Lanes, right: Lanes) -> Lanes:
    raise NotImplementedError("for kernels only")


def maximum(left: Lanes, right: Lanes) -> Lanes:
    raise NotImplementedError("for kernels only")


for _name, _on_integers, _on_floats in (
    ("add", "add", "fadd"),
    ("sub", "sub", "fsub"),
    ("mul", "mul", "fmul"),
    ("truediv", "", "fdiv"),
    ("and", "and_", ""),
    ("or", "or_", ""),
    ("lshift", "shl", ""),
    ("rshift", "ashr", ""),
):
    for _spelling in (f"__{_name}__", f"__i{_name}__"):
        _define(getattr(operator, _spelling), *(getattr(ir.IRBuilder, n, None) for n in (_on_integers, _on_floats)))
for _name, _sign in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="}.items():
    _define(getattr(operator, _name), *_comparison(_sign), compares=True)
_define(minimum, *map(_choice, _comparison("<")))
_define(maximum, *map(_choice, _comparison(">")))


@intrinsic
def filled(_: Any, scalar: Any) -> Any:
    """Eight copies of a scalar, of its type."""
    kind = LanesType(scalar)
    return kind(scalar), lambda context, builder, _, args: _as_lanes(context, builder, args[0], scalar, kind)


@intrinsic
def lane_numbers(_: Any) -> Any:
    """0 to 7, as int32."""
    return LanesType(types.int32)(), lambda *_: _constant(range(LANES))


def _vector_address(context: Any, builder: Any, kind: Any, pointer: Any) -> Any:
    first = element_address(context, builder, kind, pointer, cgutils.intp_t(0), LANES)
    return builder.bitcast(first, context.get_value_type(LanesType(kind.dtype)).as_pointer())


@intrinsic
def load(_: Any, pointer: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.load(_vector_address(context, builder, pointer, args[0]), align=1)

    return LanesType(pointer.dtype)(pointer), emit


@intrinsic
def store(_: Any, pointer: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        lanes = _as_lanes(context, builder, args[1], value, LanesType(pointer.dtype))
        builder.store(lanes, _vector_address(context, builder, pointer, args[0]), align=1)

    return types.none(pointer, value), emit


def _gathered_type(pointer: Any) -> LanesType:
    """From bytes, a gather takes the four that start at each index, as an int32."""
    return LanesType(types.int32 if pointer.dtype == types.uint8 else pointer.dtype)


def _read_elements(context: Any, builder: Any, kind: Any, pointer: Any, indices: Any) -> Any:
    lanes = ir.Constant(context.get_value_type(_gathered_type(kind)), None)
    for lane, index in enumerate(indices):
        address = element_address(context, builder, kind, pointer, index, 4 if kind.dtype == types.uint8 else 1)
        element = builder.load(builder.bitcast(address, lanes.type.element.as_pointer()), align=1)
        lanes = builder.insert_element(lanes, element, _INT(lane))
    return lanes


def _read_indices(context: Any, builder: Any, kind: Any, pointer: Any, bits: int) -> list[Any]:
    if isinstance(kind, LanesType):
        return [builder.zext(builder.extract_element(pointer, _INT(lane)), cgutils.intp_t) for lane in range(LANES)]
    addresses = (element_address(context, builder, kind, pointer, cgutils.intp_t(lane)) for lane in range(LANES))
    return [builder.zext(builder.trunc(builder.load(at), ir.IntType(bits)), cgutils.intp_t) for at in addresses]


@intrinsic
def gather(_: Any, pointer: Any, indices: Any, stride: Any) -> Any:
    """pointer[indices[lane] * stride]. Give indices that change as a pointer: taking a vector apart is slow."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        each = [builder.mul(index, args[2]) for index in _read_indices(context, builder, indices, args[1], 32)]
        return _read_elements(context, builder, pointer, args[0], each)

    return _gathered_type(pointer)(pointer, indices, types.intp), emit


@intrinsic
def gather_by_low_byte(_: Any, pointer: Any, keys: Any) -> Any:
    """pointer[keys[lane] & 255]."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return _read_elements(context, builder, pointer, args[0], _read_indices(context, builder, keys, args[1], 8))

    return _gathered_type(pointer)(pointer, keys), emit


@intrinsic
def permuted(_: Any, lanes: Any, order: Any) -> Any:
    """lanes[order[lane]], for int32. LLVM has no portable name for this, so only AVX2 gets it in one instruction."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        if has_avx2(context):
            function = ir.FunctionType(args[0].type, [arg.type for arg in args])
            return builder.call(cgutils.get_or_insert_function(builder.module, function, "llvm.x86.avx2.permd"), args)
        result = args[0]
        for lane in map(_INT, range(LANES)):
            element = builder.extract_element(args[0], builder.extract_element(args[1], lane))
            result = builder.insert_element(result, element, lane)
        return result

    return lanes(lanes, order), emit


@intrinsic
def count_ones(_: Any, bits: Any) -> Any:
    return bits(bits), lambda context, builder, _, args: builder.ctpop(args[0])


@intrinsic
def trailing_zeros(_: Any, bits: Any) -> Any:
    return bits(bits), lambda context, builder, _, args: builder.cttz(args[0], ir.IntType(1)(0))


@intrinsic
def where(_: Any, mask: Any, chosen: Any, other: Any) -> Any:
    kind: Any = _shared_type(chosen, other)

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        choices = _as_lanes(context, builder, args[1], chosen, kind), _as_lanes(context, builder, args[2], other, kind)
        return builder.select(args[0], *choices)

    return kind(mask, chosen, other), emit


@intrinsic
def multiply_add(_: Any, left: Any, right: Any, addend: Any) -> Any:
    """left * right + addend with one rounding, which is the same on every CPU."""
    kind: Any = _shared_type(left, right, addend)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        operands = [_as_lanes(context, builder, *pair, kind) for pair in zip(args, signature.args, strict=True)]
        return _llvm(builder, "fma", operands[0].type, *operands)

    return kind(left, right, addend), emit


def _unary(result_type: Callable[[Any], Any], build: Callable[..., Any]) -> Any:
    """An intrinsic of one lanes operand. `build` takes the builder, the operand and the LLVM type of the result."""

    def function(_: Any, lanes: Any) -> Any:
        result = result_type(lanes)
        return result(lanes), lambda context, builder, _, args: build(builder, args[0], context.get_value_type(result))

    return intrinsic(function)


def _conversion(dtype: types.Type, instruction: str) -> Any:
    return _unary(lambda _: LanesType(dtype), getattr(ir.IRBuilder, instruction))


def _each(name: str) -> Any:
    return _unary(lambda lanes: lanes, lambda builder, lanes, result: _llvm(builder, name, result, lanes))


def _reduction(name: str) -> Any:
    def build(builder: Any, lanes: Any, result: Any) -> Any:
        return _llvm(builder, f"vector.reduce.{name}", result, lanes)

    return _unary(lambda lanes: lanes.dtype, build)


def _total(builder: Any, lanes: Any, result: Any) -> Any:
    """Pairwise in a fixed order, so that floats give the same sum on every CPU."""
    add = builder.add if isinstance(result, ir.IntType) else builder.fadd
    for half in (4, 2, 1):
        lanes = add(lanes, builder.shuffle_vector(lanes, lanes, _constant(lane ^ half for lane in range(LANES))))
    return builder.extract_element(lanes, _INT(0))


def _running_sum(builder: Any, lanes: Any, result: Any) -> Any:
    zeros, none = ir.Constant(result, None), LANES
    for moved in ([none, 0, 1, 2, none, 4, 5, 6], [none, none, 0, 1, none, none, 4, 5], [none] * 4 + [3] * 4):
        lanes = builder.add(lanes, builder.shuffle_vector(lanes, zeros, _constant(moved)))
    return lanes


to_float = _conversion(types.float32, "sitofp")
to_int = _conversion(types.int32, "fptosi")
float_bits = _conversion(types.int32, "bitcast")
bits_as_float = _conversion(types.float32, "bitcast")
from_bytes = _conversion(types.int32, "zext")
to_single = _conversion(types.float32, "fptrunc")
widened = _conversion(types.int64, "zext")
low_half = _conversion(types.int32, "trunc")
absolute, rounded, rounded_up, square_root = _each("fabs"), _each("rint"), _each("ceil"), _each("sqrt")
total = _unary(lambda lanes: lanes.dtype, _total)
largest, smallest = _reduction("smax"), _reduction("smin")  # of integer lanes
running_sum = _unary(lambda lanes: lanes, _running_sum)
last_lane = _unary(lambda lanes: lanes, lambda b, lanes, _: b.shuffle_vector(lanes, lanes, _constant([7] * LANES)))
# Booleans as the bits of an integer, lane 0 lowest: zero if none holds.
true_lanes = _unary(lambda _: types.int64, lambda b, mask, result: b.zext(b.bitcast(mask, ir.IntType(LANES)), result))
