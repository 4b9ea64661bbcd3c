import pytest

from gcn2spv.capture import Memory
from gcn2spv.plan.evaluator import UNKNOWN, Evaluator
from gcn2spv.plan.expressions import Expressions

ONES = 0xFFFFFFFF


def evaluator(rows, user_data=(), memory=(), entry=0x12_0000_3400):
    return Evaluator(rows, user_data, Memory(memory).read, entry)


@pytest.mark.parametrize(
    ("op", "operands", "result"),
    [
        ("add", (ONES, 2), 1),
        ("sub", (1, 2), ONES),
        ("mul", (ONES, ONES), 1),
        ("mul_high", (ONES, ONES), 0xFFFFFFFE),
        ("and", (12, 10), 8),
        ("or", (12, 10), 14),
        ("xor", (12, 10), 6),
        ("shl", (ONES, 63), 0x80000000),
        ("lshr", (0x80000000, 33), 0x40000000),
        ("ashr", (0x80000000, 33), 0xC0000000),
        ("ashr", (0x40000000, 30), 1),
        ("eq", (3, 3), 1),
        ("ult", (ONES, 0), 0),
        ("slt", (ONES, 0), 1),
        ("bit_count", (0xF00F,), 8),
        ("bit_reverse", (6,), 0x60000000),
        ("lowest_bit", (0x60,), 5),
        ("highest_bit", (0x60,), 6),
        ("lowest_bit", (0,), ONES),
        ("highest_bit", (0,), ONES),
        ("select", (2, 5, 6), 5),
        ("select", (0, 5, 6), 6),
        ("entry_low", (), 0x3400),
        ("entry_high", (), 0x12),
    ],
)
def test_operation(op, operands, result):
    rows = Expressions()
    row = rows.add(op, *(rows.add("const", operand) for operand in operands))
    assert evaluator(rows).value(row) == result


def test_a_load_drops_the_low_bits_and_the_stride():
    rows = Expressions()
    load = rows.add("load", rows.add("user", 0), rows.add("user", 1), rows.add("const", 7))
    assert evaluator(rows, [0x1003, 0x0010_0002], [(0x2_0000_1004, b"\1\2\3\4")]).value(load) == 0x04030201


@pytest.mark.parametrize("failure", [b"", b"\0\0", KeyError(), ValueError(), OSError()])
def test_unmapped_memory_is_unknown_or_zero(failure):
    def read(address, size):
        if isinstance(failure, Exception):
            raise failure
        return failure

    rows = Expressions()
    address = rows.add("const", 0x40), rows.add("const", 0), rows.add("const", 0)
    total = rows.add("add", rows.add("const", 1), rows.add("load", *address))
    draw = Evaluator(rows, [], read, 0)
    assert (draw.value(total), draw.cause(total)) == (UNKNOWN, "memory at 0x40 is unmapped")
    assert draw.value(rows.add("load_or_zero", *address)) == 0


def test_missing_user_data_is_unknown_and_absent_user_data_is_zero():
    rows = Expressions()
    load = rows.add("load_or_zero", rows.add("user", 0), rows.add("user", 1), rows.add("user", 0))
    draw = evaluator(rows, [0, None])
    assert (draw.value(load), draw.cause(load)) == (UNKNOWN, "user data word 1 is not given")
    assert draw.value(rows.add("user", 2)) == 0


def test_memory_is_read_once_for_each_index_and_not_on_the_other_side_of_a_select():
    rows = Expressions()
    zero = rows.add("const", 0)
    fixed = rows.add("load", rows.add("const", 0x100), zero, zero)
    entry = rows.add("load", fixed, zero, rows.add("shl", rows.add("index"), rows.add("const", 2)))
    chosen = rows.add("select", fixed, rows.add("add", entry, entry), rows.add("load", zero, zero, zero))
    draw = evaluator(rows, memory=[(0x100, b"\0\2\0\0"), (0x200, b"\5\0\0\0\7\0\0\0")])
    assert [draw.value(chosen, index) for index in (0, 0, 1, 1)] == [10, 10, 14, 14]
    assert draw.loaded == [0x100, 0x200, 0x204]


def test_a_long_chain_needs_no_recursion():
    rows = Expressions()
    row = one = rows.add("const", 1)
    for _ in range(50_000):
        row = rows.add("add", row, one)
    assert evaluator(rows).value(row) == 50_001
