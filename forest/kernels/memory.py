"""Plain pointers for the hot kernels.

numba passes an array as seven words, counts references to it, and tests every index for a negative value. A pointer
does none of that: it is indexed like an array, and `pointer + n` skips n elements. With NUMBA_BOUNDSCHECK=1 every
access is checked against the array that the pointer came from.
"""

import operator
from typing import Any
from zlib import crc32

import numba
from llvmlite import ir
from numba import types
from numba.extending import (
    intrinsic,
    lower_builtin,
    lower_getattr_generic,
    models,
    register_model,
    type_callable,
)

from forest.kernels.internals import cgutils, type_fields

type Pointer = Any  # an array in Python, a PointerType in kernels
type Record = Any  # one element of a structured array, by reference


class PointerType(types.Type):
    def __init__(self, dtype: types.Type) -> None:
        self.dtype = dtype
        super().__init__(f"Pointer({dtype})")


@register_model(PointerType)
class _PointerModel(models.StructModel):
    def __init__(self, manager: Any, kind: PointerType) -> None:
        members = [("data", types.CPointer(kind.dtype))]
        if numba.config.BOUNDSCHECK:
            members += [("offset", types.intp), ("size", types.intp)]
        super().__init__(manager, kind, members)


def element_address(context: Any, builder: Any, kind: PointerType, value: Any, index: Any, count: int = 1) -> Any:
    """The LLVM address of `count` elements from `index` on."""
    pointer = context.make_helper(builder, kind, value)
    if numba.config.BOUNDSCHECK:
        for step in {0, count - 1}:
            position = builder.add(builder.add(pointer.offset, index), index.type(step))
            cgutils.do_boundscheck(context, builder, position, pointer.size)
    return builder.gep(pointer.data, [index], inbounds=True)


@type_callable(operator.getitem)
def _type_read(_: Any) -> Any:
    return lambda pointer, index: pointer.dtype if isinstance(pointer, PointerType) else None


@lower_builtin(operator.getitem, PointerType, types.Integer)
def _read(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    index = context.cast(builder, args[1], signature.args[1], types.intp)
    address = element_address(context, builder, signature.args[0], args[0], index)
    return context.unpack_value(builder, signature.return_type, address)


@type_callable(operator.setitem)
def _type_write(_: Any) -> Any:
    return lambda pointer, index, value: types.none if isinstance(pointer, PointerType) else None


@lower_builtin(operator.setitem, PointerType, types.Integer, types.Any)
def _write(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    kind = signature.args[0]
    index = context.cast(builder, args[1], signature.args[1], types.intp)
    value = context.cast(builder, args[2], signature.args[2], kind.dtype)
    context.pack_value(builder, kind.dtype, value, element_address(context, builder, kind, args[0], index))
    return context.get_dummy_value()


@type_callable(operator.add)
def _type_skip(_: Any) -> Any:
    return lambda pointer, count: pointer if isinstance(pointer, PointerType) else None


@lower_builtin(operator.add, PointerType, types.Integer)
def _skip(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    count = context.cast(builder, args[1], signature.args[1], types.intp)
    pointer = context.make_helper(builder, signature.args[0], args[0])
    pointer.data = builder.gep(pointer.data, [count])
    if numba.config.BOUNDSCHECK:
        pointer.offset = builder.add(pointer.offset, count)
    return pointer._getvalue()


class ReferenceType(types.Type):
    """The address of a named tuple in which pointers stand for the arrays, and references for the inner tuples."""

    def __init__(self, source: types.BaseNamedTuple) -> None:
        self.fields = dict(zip(source.fields, map(_referred_type, source.types), strict=True))
        # Compiled functions are named for their arguments' types, so two types must not share a name.
        layout = crc32(" ".join(map(str, self.fields.values())).encode())
        super().__init__(f"Reference({source.instance_class.__name__}, {layout:x})")

    @property
    def key(self) -> Any:
        return self.name, tuple(self.fields.items())


def _referred_type(kind: types.Type) -> types.Type:
    if isinstance(kind, types.Array):
        if kind.layout != "C":
            raise numba.TypingError("a pointer needs a C-contiguous array")
        return PointerType(kind.dtype)
    return ReferenceType(kind) if isinstance(kind, types.BaseNamedTuple) else kind


def _structure(manager: Any, kind: ReferenceType) -> ir.Type:
    """The fields side by side, those of inner tuples included, so that any of them is one load away."""
    return ir.LiteralStructType(
        _structure(manager, field) if isinstance(field, ReferenceType) else manager.lookup(field).get_value_type()
        for field in kind.fields.values()
    )


@register_model(ReferenceType)
class _ReferenceModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: ReferenceType) -> None:
        super().__init__(manager, kind, _structure(manager, kind).as_pointer())


type_fields(ReferenceType)


@lower_getattr_generic(ReferenceType)
def _field(context: Any, builder: Any, kind: ReferenceType, value: Any, name: str) -> Any:
    address = cgutils.gep_inbounds(builder, value, 0, list(kind.fields).index(name))
    return address if isinstance(kind.fields[name], ReferenceType) else builder.load(address)


@intrinsic
def by_reference(_: Any, source: Any) -> Any:
    """Turn a named tuple into one word that is cheap to pass on. It is valid until the calling kernel returns."""

    def fill(context: Any, builder: Any, kind: Any, value: Any, address: Any) -> None:
        for position, field_kind in enumerate(kind.types):
            field, slot = builder.extract_value(value, position), cgutils.gep_inbounds(builder, address, 0, position)
            if isinstance(field_kind, types.BaseNamedTuple):
                fill(context, builder, field_kind, field, slot)
            elif isinstance(field_kind, types.Array):
                array = context.make_array(field_kind)(context, builder, field)
                pointer = context.make_helper(builder, PointerType(field_kind.dtype))
                pointer.data = array.data
                if numba.config.BOUNDSCHECK:
                    pointer.size = array.nitems
                builder.store(pointer._getvalue(), slot)
            else:
                builder.store(field, slot)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = cgutils.alloca_once(builder, _structure(context.data_model_manager, signature.return_type))
        fill(context, builder, signature.args[0], args[0], address)
        return address

    return ReferenceType(source)(source), emit
