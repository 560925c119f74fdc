"""Many draws as one number, inside compiled code.

A `Lanes` value holds `WIDTH` floats. It has a number's arithmetic and comparisons, lane by lane, and takes a
plain number as the same in every lane, at the lanes' own precision. So a kernel is written for one draw.

Loops over arrays would be vectorized too, but each would pass its result to the next through memory. These
values stay in the processor's registers, which is several times as fast. LLVM splits them into whatever
vectors the processor has.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import config, types
from numba.core import cgutils, codegen
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from rrbayes.inference.compiled import inlined

_FEATURES = codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
WIDTH = 64 if "+avx512f" in _FEATURES else 32
"""Enough for several vector instructions to overlap, and few enough to fit in the registers."""

type Lanes = Any
type Emit = Callable[..., ir.Value]

_INT32 = ir.IntType(32)


class _Vector(types.Type):
    def __init__(self, dtype: types.Type) -> None:
        self.dtype = dtype
        super().__init__(f"lanes({dtype})")


@register_model(_Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Vector) -> None:
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.dtype).get_value_type(), WIDTH))


_MASK = _Vector(types.boolean)


def _common(*kinds: types.Type) -> types.Type:
    """The widest lanes among them or, with none, the first."""
    vectors = [kind for kind in kinds if isinstance(kind, _Vector)]
    return max(vectors, key=lambda kind: kind.dtype.bitwidth, default=kinds[0])


def _converted(context: Any, builder: Any, value: ir.Value, kind: types.Type, wanted: Any) -> ir.Value:
    if kind == wanted or not isinstance(wanted, _Vector):
        return context.cast(builder, value, kind, wanted)
    vector = context.get_value_type(wanted)
    if isinstance(kind, _Vector):
        return (builder.fpext if wanted.dtype == types.float64 else builder.fptrunc)(value, vector)
    first = builder.insert_element(vector(None), context.cast(builder, value, kind, wanted.dtype), _INT32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT32, WIDTH)(None))


def _elementwise(emit: Emit) -> Emit:
    """Code that gives `emit` its arguments as one type."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> ir.Value:
        given, common = zip(values, signature.args, strict=True), _common(*signature.args)
        return emit(builder, *(_converted(context, builder, *each, common) for each in given))

    return generate


def _call(name: str, builder: Any, *values: ir.Value, result: ir.Type | None = None) -> ir.Value:
    """One of LLVM's own functions, which are named after the type of the values."""
    kind = values[-1].type
    suffix = (
        f"v{WIDTH}{kind.element.intrinsic_name}" if isinstance(kind, ir.VectorType) else kind.intrinsic_name
    )
    signature = ir.FunctionType(result or kind, [value.type for value in values])
    return builder.call(
        cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.{suffix}"), values
    )


def _reduce(name: str, licence: str, builder: Any, *values: ir.Value) -> ir.Value:
    reduced = _call(f"vector.reduce.{name}", builder, *values, result=values[-1].type.element)
    reduced.fastmath.add(licence)
    return reduced


def _define(operation: Any, emit: Emit, result: types.Type | None = None) -> None:
    def typed(one: types.Type, other: types.Type) -> types.Type | None:
        return result or _common(one, other) if isinstance(_common(one, other), _Vector) else None

    type_callable(operation)(lambda _: typed)
    for kinds in ((_Vector, _Vector), (_Vector, types.Number), (types.Number, _Vector)):
        lower_builtin(operation, *kinds)(_elementwise(emit))


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define(getattr(operator, _name), getattr(ir.IRBuilder, _instruction))
    _define(getattr(operator, f"i{_name}"), getattr(ir.IRBuilder, _instruction))
_define(operator.lt, lambda builder, one, other: builder.fcmp_ordered("<", one, other), _MASK)
_define(operator.gt, lambda builder, one, other: builder.fcmp_ordered(">", one, other), _MASK)
for _operation, _emit in {operator.neg: ir.IRBuilder.fneg, abs: partial(_call, "fabs")}.items():
    type_callable(_operation)(lambda _: lambda value: value if isinstance(value, _Vector) else None)
    lower_builtin(_operation, _Vector)(_elementwise(_emit))


@intrinsic
def cast(_: Any, value: Any, dtype: Any) -> Any:
    """Lanes of this precision, from other lanes or from a number."""
    wanted = _Vector(dtype.dtype)
    return wanted(value, dtype), lambda context, builder, _, values: _converted(
        context, builder, values[0], value, wanted
    )


@intrinsic
def where(_: Any, mask: Any, yes: Any, no: Any) -> Any:
    """One of the two choices must be lanes."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> ir.Value:
        choose = _elementwise(lambda builder, *choices: builder.select(values[0], *choices))
        return choose(context, builder, signature.replace(args=(yes, no)), values[1:])

    return _common(yes, no)(mask, yes, no), generate


@intrinsic
def anywhere(_: Any, mask: Any) -> Any:
    bits = ir.IntType(WIDTH)
    return types.boolean(mask), lambda _, builder, __, values: builder.icmp_unsigned(
        "!=", builder.bitcast(values[0], bits), bits(0)
    )


@intrinsic
def least(_: Any, value: Any) -> Any:
    """No lane may be NaN."""
    return value.dtype(value), _elementwise(partial(_reduce, "fmin", "nnan"))


@intrinsic
def total(_: Any, value: Any) -> Any:
    return value.dtype(value), _elementwise(
        lambda builder, lanes: _reduce("fadd", "reassoc", builder, lanes.type.element(0), lanes)
    )


# These serve plain numbers too.


def _unless(comparison: str, builder: Any, value: ir.Value, limit: ir.Value) -> ir.Value:
    return builder.select(builder.fcmp_ordered(comparison, value, limit), value, limit)


@intrinsic
def at_most(_: Any, value: Any, limit: Any) -> Any:
    """NaN gives the limit."""
    return _common(value, limit)(value, limit), _elementwise(partial(_unless, "<"))


@intrinsic
def at_least(_: Any, value: Any, limit: Any) -> Any:
    return _common(value, limit)(value, limit), _elementwise(partial(_unless, ">"))


@intrinsic
def sqrt(_: Any, value: Any) -> Any:
    return value(value), _elementwise(partial(_call, "sqrt"))


@intrinsic
def floor(_: Any, value: Any) -> Any:
    return value(value), _elementwise(partial(_call, "floor"))


def _format(value: ir.Value) -> tuple[ir.Type, ir.Type, int, int]:
    """Integers as wide as these floats, and 32-bit ones; a float's fraction bits; its exponent's bias."""
    many = isinstance(value.type, ir.VectorType)
    width, fraction, bias = (32, 23, 127) if "float" in str(value.type) else (64, 52, 1023)
    own, short = (ir.VectorType(each, WIDTH) if many else each for each in (ir.IntType(width), _INT32))
    return own, short, fraction, bias


@intrinsic
def two_to(_: Any, whole: Any) -> Any:
    """A power of two, for a whole number within the exponent's range."""

    def emit(builder: Any, value: ir.Value) -> ir.Value:
        own, short, fraction, bias = _format(value)
        biased = builder.zext(builder.add(builder.fptosi(value, short), short(bias)), own)
        return builder.bitcast(builder.shl(biased, own(fraction)), value.type)

    return whole(whole), _elementwise(emit)


@intrinsic
def twos_in(_: Any, positive: Any) -> Any:
    """The whole part of the base-2 logarithm."""

    def emit(builder: Any, value: ir.Value) -> ir.Value:
        own, short, fraction, bias = _format(value)
        biased = builder.trunc(builder.lshr(builder.bitcast(value, own), own(fraction)), short)
        return builder.sitofp(builder.sub(biased, short(bias)), value.type)

    return positive(positive), _elementwise(emit)


# To and from contiguous arrays.


def _address(context: Any, builder: Any, array: types.Array, value: ir.Value, offset: ir.Value) -> ir.Value:
    start = builder.gep(context.make_array(array)(context, builder, value).data, [offset])
    return builder.bitcast(start, context.get_value_type(_Vector(array.dtype)).as_pointer())


@intrinsic
def load(_: Any, block: Any, row: Any) -> Any:
    """A row of an array that is `WIDTH` wide, or that run of a flat one. No bound is checked."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> ir.Value:
        offset = builder.mul(values[1], values[1].type(WIDTH))
        return builder.load(_address(context, builder, block, values[0], offset), align=4)

    return (_Vector(block.dtype)(block, types.intp), generate) if block.is_c_contig else None


@intrinsic
def store(_: Any, block: Any, row: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> None:
        offset = builder.mul(values[1], values[1].type(WIDTH))
        lanes = _converted(context, builder, values[2], value, _Vector(block.dtype))
        builder.store(lanes, _address(context, builder, block, values[0], offset), align=4)

    return (types.none(block, types.intp, value), generate) if block.is_c_contig else None


@inlined
def padded(size: int) -> int:
    """Rounded up to whole runs of lanes."""
    return -(-size // WIDTH) * WIDTH


@inlined
def read(block: np.ndarray, columns: np.ndarray, first: int) -> None:
    """Fill a block for `load` with the columns from `first` on. The last one pads it out."""
    width = min(WIDTH, columns.shape[1] - first)
    for i in range(len(columns)):
        source, row = columns[i, first:], block[i]
        for lane in range(width):
            row[lane] = source[lane]
        for lane in range(width, WIDTH):
            row[lane] = source[width - 1]
