"""The table of names and types that ends a .sb file."""

import struct
from typing import Final

from gcn2spv.errors import MalformedError
from gcn2spv.files.container import Reflection, Resource, Variable, Varying, take, unpack_array

HEAD: Final = struct.Struct("<4I3Bx2I")  # the length of each array, then of the value and string tables
RESOURCE_RECORD: Final = "<2I3Bx3I"
CONSTANT_RECORD_SIZE: Final = 32  # these repeat the variables, row by row
VARIABLE_RECORD: Final = "<4B8I"
SAMPLER_RECORD: Final = "<8x2I"
VARYING_RECORD: Final = "<6B2x2I"

CONSTANT_BUFFER_KIND: Final = 22
WRITABLE_KINDS: Final = range(12, 22)
USER_SEMANTIC: Final = 36
TARGET_SEMANTIC: Final = 56

_LONGEST_NAME: Final = 512
_MOST_RECORDS: Final = 1 << 14
_NO_NAME: Final = "(no_name)"
_SCALARS: Final = ("float", "half", "int", "uint", "double")
_OTHER_TYPES: Final = {30: "float3x3", 35: "float4x4", 106: "struct", 147: "bool"}


def type_name(code: int) -> str:
    """A reflected type as PSSL spells it."""
    if code < 4 * len(_SCALARS):
        return _SCALARS[code // 4] + ("", "2", "3", "4")[code % 4]
    return _OTHER_TYPES.get(code, f"type{code}")


def stated_size(head: bytes) -> int:
    """The length of the table that starts with `head`."""
    resource, variable, sampler, varying = map(
        struct.calcsize, (RESOURCE_RECORD, VARIABLE_RECORD, SAMPLER_RECORD, VARYING_RECORD)
    )
    sizes = (resource, CONSTANT_RECORD_SIZE, variable, sampler, varying, varying, varying, 1, 1)
    return HEAD.size + sum(int(count) * size for count, size in zip(HEAD.unpack(head), sizes, strict=True))


def read_reflection(data: bytes, start: int) -> Reflection:
    head = take(data, start, HEAD.size, "the reflection")
    take(data, start, stated_size(head), "the reflection")
    resource_count, constant_count, variable_count, sampler_count, input_count, output_count = HEAD.unpack(head)[:6]
    if resource_count + variable_count + sampler_count > _MOST_RECORDS:
        raise MalformedError(f"the reflection claims more than {_MOST_RECORDS} records", start)
    offset = start + HEAD.size

    def records(layout: str, count: int) -> list[tuple[int, tuple[int, ...]]]:
        """The next array: where each record ends, and its fields."""
        nonlocal offset
        size, first = struct.calcsize(layout), offset
        offset += size * count
        rows = unpack_array(layout, count, data, first, "the reflection")
        return [(first + size * (index + 1), row) for index, row in enumerate(rows)]

    def name(field: int) -> str:
        text = field + int.from_bytes(data[field : field + 4], "little")
        end = data.find(0, text, text + _LONGEST_NAME)
        if end < 0:
            raise MalformedError("a name in the reflection has no end", field)
        found = data[text:end].decode(errors="replace")
        return "" if found == _NO_NAME else found

    resource_records = records(RESOURCE_RECORD, resource_count)
    offset += CONSTANT_RECORD_SIZE * constant_count
    variables = [
        Variable(name(end - 8), row[0], offset=row[4], size=row[5], array_length=row[6])
        for end, row in records(VARIABLE_RECORD, variable_count)
    ]
    samplers = [(row[0], name(end - 4)) for end, row in records(SAMPLER_RECORD, sampler_count)]
    varyings = [
        Varying(name(end - 8), row[0], row[1], position=row[3], semantic_index=row[2], semantic_name=name(end - 4))
        for end, row in records(VARYING_RECORD, input_count + output_count)
    ]
    if sum(row[5] for _, row in resource_records) > _MOST_RECORDS:
        raise MalformedError(f"the reflection's buffers claim more than {_MOST_RECORDS} members", start)
    resources = [
        Resource(name(end - 4), kind, api_slot, size, element_type, tuple(variables[first : first + count]))
        for end, (api_slot, size, kind, _, element_type, count, first, _) in resource_records
    ]
    inputs, outputs = varyings[:input_count], varyings[input_count:]
    return Reflection(tuple(resources), tuple(samplers), tuple(inputs), tuple(outputs))
