"""Reciprocals, roots, logarithms and angles, whose last bits are the host's; and the cube map projection."""

from typing import Final

from gcn2spv.gcn.instruction import Instruction
from gcn2spv.ir import float_ops, ops
from gcn2spv.ir.builder import SIGN, Builder
from gcn2spv.ir.graph import Node
from gcn2spv.ir.ops import Op
from gcn2spv.lift.registry import lifts, register
from gcn2spv.lift.vector.floats import LOWEST_FLOAT
from gcn2spv.lift.vector.precision import DOUBLE, SINGLE, always_flushed, precision_of
from gcn2spv.lift.wave import Wave

_TWO: Final = 0x40000000
_TWO_PI: Final = 0x40C90FDB
_FACES: Final = [0, 0x3F800000, _TWO, 0x40400000, 0x40800000, 0x40A00000]  # 0 to 5, as floats

# What becomes of an infinite result
_KEPT: Final = 0
_CLAMPED: Final = 1
_ZEROED: Final = 2
_CLAMPED_BELOW: Final = 3


def _function(name: str, op: Op, infinity: int = _KEPT) -> None:
    def lift(w: Wave, inst: Instruction) -> None:
        b, p = w.b, precision_of(inst)
        x = DOUBLE.source(w, inst, 0) if p.double else always_flushed(w, w.float0(inst))
        value = b.pure(op, p.one(b), x) if op.arity == 2 else b.pure(op, x)
        if infinity == _CLAMPED:
            clamped = b.pure(p.clamp, value, p.last_before(b, SIGN | p.infinity), p.last_before(b, p.infinity))
            value = b.select(b.pure(p.is_infinite, value), clamped, value)
        elif infinity == _ZEROED:
            value = b.select(b.pure(p.is_infinite, value), x, value)  # x is then a zero of the right sign
        elif infinity == _CLAMPED_BELOW:
            value = b.select(b.pure(p.lt, value, b.const(LOWEST_FLOAT)), b.const(LOWEST_FLOAT), value)
        p.write(w, inst, value if p.double else always_flushed(w, value))

    register(name, lift)


_function("v_rcp_f32", ops.FDIV)
_function("v_rcp_iflag_f32", ops.FDIV)
_function("v_rcp_clamp_f32", ops.FDIV, _CLAMPED)
_function("v_rcp_legacy_f32", ops.FDIV, _ZEROED)
_function("v_rsq_f32", float_ops.INVERSE_SQRT)
_function("v_rsq_clamp_f32", float_ops.INVERSE_SQRT, _CLAMPED)
_function("v_rsq_legacy_f32", float_ops.INVERSE_SQRT, _ZEROED)
_function("v_sqrt_f32", float_ops.SQRT)
_function("v_exp_f32", float_ops.EXP2)
_function("v_exp_legacy_f32", float_ops.EXP2)
_function("v_log_f32", float_ops.LOG2)
_function("v_log_legacy_f32", float_ops.LOG2)
_function("v_log_clamp_f32", float_ops.LOG2, _CLAMPED_BELOW)
_function("v_rcp_f64", float_ops.DDIV)
_function("v_rcp_clamp_f64", float_ops.DDIV, _CLAMPED)
_function("v_rsq_f64", float_ops.DINVERSE_SQRT)
_function("v_rsq_clamp_f64", float_ops.DINVERSE_SQRT, _CLAMPED)
_function("v_sqrt_f64", float_ops.DSQRT)


@lifts("v_sin_f32", "v_cos_f32")
def _angle(w: Wave, inst: Instruction) -> None:
    b, turns = w.b, always_flushed(w, w.float0(inst))
    if w.strict:  # Vulkan bounds the error only from -pi to pi
        turns = b.pure(ops.FSUB, turns, b.pure(ops.ROUND_EVEN, turns))
    op = float_ops.SIN if inst.op.name == "v_sin_f32" else float_ops.COS
    SINGLE.write(w, inst, b.pure(op, b.pure(ops.FMUL, turns, b.const(_TWO_PI))))


def _by_axis(b: Builder, direction: list[Node], for_x: Node, for_y: Node, for_z: Node) -> Node:
    """The value for the longest axis. Ties go to Z, then Y."""
    x, y, z = b.fabs(direction[0]), b.fabs(direction[1]), b.fabs(direction[2])
    z_leads = b.both(b.pure(ops.FLE, x, z), b.pure(ops.FLE, y, z))
    return b.select(z_leads, for_z, b.select(b.pure(ops.FLE, x, y), for_y, for_x))


def _by_side(b: Builder, axis: Node, positive: Node, negative: Node) -> Node:
    return b.select(b.pure(ops.FLT, axis, b.zero), negative, positive)


@lifts("v_cubeid_f32", "v_cubesc_f32", "v_cubetc_f32", "v_cubema_f32")
def _cube(w: Wave, inst: Instruction) -> None:
    b, name = w.b, inst.op.name
    x, y, z = direction = [w.float0(inst), w.float1(inst), w.float2(inst)]
    if name == "v_cubeid_f32":
        faces = [_by_side(b, direction[at], b.const(_FACES[2 * at]), b.const(_FACES[2 * at + 1])) for at in range(3)]
        value = _by_axis(b, direction, faces[0], faces[1], faces[2])
    elif name == "v_cubesc_f32":
        value = _by_axis(b, direction, _by_side(b, x, b.fneg(z), z), x, _by_side(b, z, x, b.fneg(x)))
    elif name == "v_cubetc_f32":
        value = _by_axis(b, direction, b.fneg(y), _by_side(b, y, z, b.fneg(z)), b.fneg(y))
    else:
        value = b.pure(ops.FMUL, _by_axis(b, direction, x, y, z), b.const(_TWO))
    SINGLE.write_unflushed(w, inst, value)
