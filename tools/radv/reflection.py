"""Just enough SPIR-V reflection to build a Vulkan pipeline around a module."""

import struct
from collections import defaultdict
from dataclasses import dataclass, field

STAGES = ["vert", "tesc", "tese", "geom", "frag", "comp"]  # in the order of execution models, and of Mesa's stages

_ENTRY_POINT, _EXECUTION_MODE, _CONSTANT, _SPEC_CONSTANT, _VARIABLE, _DECORATE = 15, 16, 43, 50, 59, 71
_INT, _FLOAT, _VECTOR, _MATRIX, _IMAGE, _SAMPLER, _SAMPLED_IMAGE, _ARRAY, _RUNTIME_ARRAY, _STRUCT = range(21, 31)
_UNIFORM_CONSTANT, _INPUT, _UNIFORM, _OUTPUT, _PUSH_CONSTANT, _STORAGE_BUFFER = 0, 1, 2, 3, 9, 12
_BUFFER_BLOCK, _LOCATION, _BINDING, _SET = 3, 30, 33, 34
_BUFFER_DIMENSION, _SUBPASS_DIMENSION = 5, 6
_UNSIZED_COUNT = 16


@dataclass
class Module:
    spirv: bytes
    stage: str = ""
    entry: str = ""
    modes: dict[int, tuple[int, ...]] = field(default_factory=dict)
    bindings: dict[tuple[int, int], tuple[str, int]] = field(default_factory=dict)
    """Descriptor type and count, by set and binding."""
    inputs: dict[int, tuple[str, int]] = field(default_factory=dict)
    """Scalar type and component count, by location."""
    outputs: dict[int, tuple[str, int]] = field(default_factory=dict)
    images: dict[tuple[int, int], tuple[str, int, int, int]] = field(default_factory=dict)
    """Of the bindings that have one: the scalar type, and SPIR-V's dimension, arrayed and multisampled operands."""
    pushes: bool = False


class _Types(dict[int, tuple[int, ...]]):
    """Opcode and operands by id. A constant is here too, with its value last."""

    def slots(self, kind: int) -> list[tuple[str, int]]:
        """What lies at each location that the type takes."""
        opcode, *operands = self[kind]
        if opcode == _INT:
            return [("sint" if operands[1] else "uint", 1)]
        if opcode == _FLOAT:
            return [("float", 1)]
        if opcode == _VECTOR:
            return [(self.slots(operands[0])[0][0], operands[1])]
        if opcode in (_MATRIX, _ARRAY):
            return self.slots(operands[0]) * (operands[1] if opcode == _MATRIX else self._length(kind))
        return [slot for member in operands for slot in self.slots(member)]

    def _length(self, array: int) -> int:
        return self.get(self[array][2], (1,))[-1] if self[array][0] == _ARRAY else _UNSIZED_COUNT

    def element(self, kind: int) -> tuple[int, int]:
        count = 1
        while self.get(kind, (0,))[0] in (_ARRAY, _RUNTIME_ARRAY):
            count, kind = count * self._length(kind), self[kind][1]
        return kind, count

    def descriptor_type(self, kind: int, is_storage_block: bool) -> str:
        opcode, *operands = self.get(kind, (0,))
        if opcode == _SAMPLED_IMAGE and self[operands[0]][2] == _BUFFER_DIMENSION:
            opcode, *operands = self[operands[0]]
        if opcode == _STRUCT:
            return "storage_buffer" if is_storage_block else "uniform_buffer"
        if opcode != _IMAGE:
            return {_SAMPLER: "sampler", _SAMPLED_IMAGE: "combined_image_sampler"}.get(opcode, "unknown")
        if operands[1] == _SUBPASS_DIMENSION:
            return "input_attachment"
        if operands[1] == _BUFFER_DIMENSION:
            return "storage_texel_buffer" if operands[5] == 2 else "uniform_texel_buffer"
        return "storage_image" if operands[5] == 2 else "sampled_image"


def add_binding(
    bindings: dict[tuple[int, int], tuple[str, int]], place: tuple[int, int], kind: str, count: int
) -> None:
    """An image and a sampler in one place, as HLSL has them, are a combined descriptor."""
    earlier, earlier_count = bindings.get(place, (kind, count))
    if earlier != kind and not {earlier, kind} <= {"sampler", "sampled_image", "combined_image_sampler"}:
        raise ValueError(f"set and binding {place} have two descriptor types")
    bindings[place] = kind if kind == earlier else "combined_image_sampler", max(count, earlier_count)


def reflect(spirv: bytes) -> Module:
    if len(spirv) % 4:
        raise ValueError("malformed SPIR-V")
    words = struct.unpack(f"<{len(spirv) // 4}I", spirv)
    module, types, variables = Module(spirv), _Types(), []
    decorations: dict[int, dict[int, int]] = defaultdict(dict)
    position = 5
    while position < len(words):
        opcode, length = words[position] & 0xFFFF, words[position] >> 16
        if length == 0 or position + length > len(words):
            raise ValueError("malformed SPIR-V")
        operands = words[position + 1 : position + length]
        position += length
        if opcode == _ENTRY_POINT and not module.entry:
            module.stage = STAGES[operands[0]] if operands[0] < len(STAGES) else "other"
            module.entry = struct.pack(f"<{length - 3}I", *operands[2:]).split(b"\0")[0].decode()
        elif opcode == _EXECUTION_MODE:
            module.modes[operands[1]] = operands[2:]
        elif 19 <= opcode <= 32:
            types[operands[0]] = (opcode, *operands[1:])
        elif opcode in (_CONSTANT, _SPEC_CONSTANT):
            types[operands[1]] = (opcode, operands[2])
        elif opcode == _DECORATE:
            decorations[operands[0]][operands[1]] = operands[-1]
        elif opcode == _VARIABLE:
            variables.append(operands[:3])

    for pointer, variable, storage in variables:
        kind, marks = types[pointer][2], decorations[variable]
        if storage == _PUSH_CONSTANT:
            module.pushes = True
        elif storage in (_INPUT, _OUTPUT) and _LOCATION in marks and module.stage in ("vert", "frag"):
            side = module.inputs if storage == _INPUT else module.outputs
            side.update(enumerate(types.slots(kind), marks[_LOCATION]))
        elif storage in (_UNIFORM_CONSTANT, _UNIFORM, _STORAGE_BUFFER) and _BINDING in marks:
            kind, count = types.element(kind)
            name = types.descriptor_type(kind, storage == _STORAGE_BUFFER or _BUFFER_BLOCK in decorations[kind])
            place = marks.get(_SET, 0), marks[_BINDING]
            add_binding(module.bindings, place, name, count)
            image = types.get(types[kind][1] if name == "combined_image_sampler" else kind, (0,))
            image = types[image[1]] if image[0] == _SAMPLED_IMAGE else image
            if image[0] == _IMAGE:
                module.images[place] = types.slots(image[1])[0][0], image[2], image[4], image[5]
    return module
