"""Compare the translation of each piglet shader under FOLDER with the GLSL that the file carries.

Both run on one Vulkan device with the same seeded uniforms, attributes and textures. Exits with 0 when all match.
docs/running.md states the tolerance.
"""

import argparse
import os
import struct
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

import msgspec
import numpy as np
from numpy.typing import NDArray
from piglet_glsl import CUBE_KIND, compile_glsl, textures, uniforms

import gcn2spv
from gcn2spv import files
from gcn2spv.capture import Capture, Memory
from gcn2spv.capture.compare import differences
from gcn2spv.capture.maker import Maker
from gcn2spv.capture.recording import draw_extents
from gcn2spv.capture.seeding import float_bits
from gcn2spv.cli.output import printable
from gcn2spv.files import container as kinds
from gcn2spv.files.container import Container
from gcn2spv.files.hints import Locator
from gcn2spv.files.reflection import CONSTANT_BUFFER_KIND, type_name
from gcn2spv.gcn import descriptors, formats
from gcn2spv.gcn.instruction import BRANCH, SAMPLES, VOP1, VOP2, VOP3
from gcn2spv.gcn.layout import Layout
from gcn2spv.gcn.opcodes import BY_NAME
from gcn2spv.plan.model import Attribute, Binding, Plan
from gcn2spv.vulkan import Device

Floats = NDArray[np.float64]

RELATIVE = {"vs": 2.0**-14, "ps": 2.0**-9}  # colours leave as halves, rounded toward zero
ABSOLUTE = {"vs": 2.0**-14, "ps": 2.0**-11}
NUDGE, NUDGED_RUNS = 2.0**-20, 16
LARGEST_HALF = 65504
MAGIC = struct.pack("<I", 0xE891BC71)
FEWEST_SETS, MOST_SETS = 3, 8
WRONG_OPCODES = {
    "v_add_f32": "v_sub_f32",
    "v_sub_f32": "v_add_f32",
    "v_subrev_f32": "v_add_f32",
    "v_mul_f32": "v_add_f32",
    "v_mac_f32": "v_mul_f32",
    "v_mad_f32": "v_max3_f32",
    "v_rcp_f32": "v_fract_f32",
    "v_cvt_pkrtz_f16_f32": "v_cvt_pknorm_u16_f32",
}


@dataclass
class Result:
    difference: str = ""
    sets: int = 0
    instructions: int = 0
    reached: int = 0
    values: int = 0
    undefined: int = 0  # the GLSL gives NaN or infinity
    unstable: int = 0  # out of tolerance, but the GLSL moves as far when its inputs are nudged
    varies: bool = False
    caught: bool | None = None  # whether a planted opcode failed the comparison


class PigletMaker(Maker):
    """The reflection says which words are floats, integers and booleans."""

    def __init__(self, shader: gcn2spv.Shader, container: Container, filtered: bool = True) -> None:
        super().__init__(shader, filtered)
        self.container = container

    def capture(self, seed: str) -> Capture:
        capture, random = super().capture(seed), Random(seed)
        has_sizes = random.random() < 0.5
        for address, kind in uniform_words(capture, self.container):
            data = capture.memory.read_or_zero(address, 4)
            (integer,), (real,) = struct.unpack("<I", data), struct.unpack("<f", data)
            if kind == "bias":
                integer = float_bits(float(address % 16 >= 8))  # no offset, a scale of 1
            elif kind == "float2" and has_sizes:  # often a resolution
                integer = float_bits(random.randrange(6, 12))
            elif kind.startswith("bool"):
                integer = random.randrange(2)
            elif kind.startswith("int"):
                integer = integer if integer < 16 else random.randrange(4)
            elif integer and not 2.0**-12 <= abs(real) <= 1e4:
                integer = float_bits(random.randrange(1, 4096) / 4096)
            capture.memory.write(address, struct.pack("<I", integer))
        if capture.draw and capture.draw.targets:  # wide enough to show the GLSL's colour unrounded
            target = msgspec.structs.replace(capture.draw.targets[0], format="rgba32_float")
            capture.draw = msgspec.structs.replace(capture.draw, targets=[target])
            others = [region for region in capture.memory.regions if region.address != target.address]
            capture.memory = Memory([*others, (target.address, struct.pack("<f", -77) * 4 * capture.draw.sample_count)])
        return capture


def words_at(capture: Capture, path: Sequence[int] | None, count: int) -> list[int]:
    """The descriptor at a user data index, or behind the pointers that start there."""
    if path is None:
        return [0] * count
    words = [*capture.programs[0].user_data[path[0] :], *[0] * 8]
    for offset in path[1:]:
        words = list(struct.unpack("<8I", capture.memory.read_or_zero((words[1] << 32 | words[0]) + 4 * offset, 32)))
    return words[:count]


def constants_of(capture: Capture, container: Container) -> list[int]:
    slots = [resource.api_slot for resource in container.reflection.resources if resource.kind == CONSTANT_BUFFER_KIND]
    return words_at(capture, Locator(container).path(kinds.CONSTANT_BUFFER, slots[0]) if slots else None, 4)


def uniform_words(capture: Capture, container: Container) -> Iterator[tuple[int, str]]:
    base = descriptors.BufferDescriptor(constants_of(capture, container)).address
    for variable in uniforms(container):
        kind = "bias" if variable.name == "__CONST_GL_FRAGCOORD_BIAS__" else type_name(variable.type)
        yield from ((base + variable.offset + offset, kind) for offset in range(0, variable.size, 4))


def vertex_buffers(capture: Capture, container: Container) -> list[list[int]]:
    locator = Locator(container)
    return [words_at(capture, locator.path(kinds.VERTEX_BUFFER, each.semantic), 4) for each in container.vertex_inputs]


def glsl_plan(capture: Capture, container: Container, nudge: float) -> Plan:
    """Binds what the file's slots and reflection point at. The translator has no part in it."""
    plan, locator = Plan(capture.stages[0], capture.programs[0].entry, gcn2spv.Options()), Locator(container)

    def rows(words: list[int]) -> list[int]:
        return [plan.expressions.add("const", word) for word in words]

    plan.bindings.append(Binding("buffer", "storage_buffer", rows(constants_of(capture, container))))
    for texture in textures(container):
        image = Binding(
            "image", "sampled_image", rows(words_at(capture, locator.path(kinds.RESOURCE, texture.api_slot), 8))
        )
        image.view_type = "cube" if texture.kind == CUBE_KIND else "2d"
        sampler = words_at(capture, locator.path(kinds.SAMPLER, texture.api_slot), 4)
        plan.bindings += [image, Binding("sampler", "sampler", rows(sampler))]
    for number, binding in enumerate(plan.bindings):
        binding.binding = number
    plan.attributes = [
        Attribute(number, rows(words)) for number, words in enumerate(vertex_buffers(capture, container))
    ]
    plan.parameters, plan.push_constant_offset = rows([float_bits(nudge)]), 0
    return plan


def with_smooth_textures(shader: gcn2spv.Shader) -> gcn2spv.Shader:
    """Floats, which are filtered finely enough for a last bit in a coordinate not to show.

    They have mips unless a sample follows a branch: GLSL leaves the level undefined where neighbours part ways.
    """
    instructions = [inst for inst in Layout(shader).items.values() if inst]
    first_branch = min((inst.address for inst in instructions if inst.op.flags & BRANCH), default=1 << 32)
    last_level = 0 if any(inst.op.flags & SAMPLES and inst.address > first_branch for inst in instructions) else 4
    hints = dict(shader.hints)
    for path, hint in hints.items():
        if len(hint.words) == 8:
            kind = descriptors.ImageDescriptor(hint.words).type
            words = descriptors.image_words(
                0, 16, 16, type=kind, data_format=14, number_format=formats.FLOAT, last_level=last_level
            )
            hints[path] = replace(hint, words=tuple(words))
    return replace(shader, hints=hints)


def nudged(capture: Capture, container: Container, seed: int) -> Capture:
    """Every float uniform, attribute and varying changed by a few last bits."""
    capture, generator = capture.copy(), np.random.default_rng(seed)

    def moved(bits: NDArray[np.uint32]) -> NDArray[np.uint32]:
        factors = 1 + NUDGE * generator.choice((-1, 1), bits.shape)
        return np.asarray(bits.view(np.float32) * factors, np.float32).view(np.uint32)

    spans = [
        (address, 4) for address, kind in uniform_words(capture, container) if not kind.startswith(("int", "bool"))
    ]
    spans += [
        (each.address, each.size) for each in map(descriptors.BufferDescriptor, vertex_buffers(capture, container))
    ]
    for address, size in spans:
        data = capture.memory.read(address, size & -4)
        capture.memory.write(address, moved(np.frombuffer(data, np.uint32)).tobytes())
    assert capture.draw is not None
    vertices = [
        msgspec.structs.replace(vertex, parameters=moved(np.array(vertex.parameters, np.uint32)).tolist())
        for vertex in capture.draw.vertices
    ]
    capture.draw = msgspec.structs.replace(capture.draw, vertices=vertices)
    return capture


def outputs(capture: Capture) -> Floats:
    assert capture.draw is not None
    address, size = next(draw_extents(capture.draw))
    values = np.frombuffer(capture.memory.read(address, size), np.float32).astype(np.float64)
    return (
        values if capture.draw.exports else np.where(np.isinf(values), values, values.clip(-LARGEST_HALF, LARGEST_HALF))
    )


class Comparison:
    def __init__(self, device: Device, path: Path) -> None:
        self.device = device
        self.container = files.read_container(*files.read_source(path))
        self.shader = with_smooth_textures(gcn2spv.load(path))
        self.spirv = compile_glsl(self.container, self.shader)
        self._nudged: dict[tuple[str, int], Floats] = {}

    def glsl(self, capture: Capture, nudge: float = 0.0) -> Floats:
        after, plan = capture.copy(), glsl_plan(capture, self.container, nudge)
        self.device.run_translated(after, {self.shader.stage: gcn2spv.Translation(self.spirv, plan, [], "", "")})
        return outputs(after)

    def translated(self, capture: Capture) -> Floats:
        after = capture.copy()
        self.device.run(after)
        return outputs(after)

    def judge(self, capture: Capture, expected: Floats, found: Floats, result: Result) -> str:
        """The first value that is wrong, if there is one."""
        stage, defined = self.shader.stage, np.isfinite(expected)
        distance = np.nan_to_num(np.abs(expected - found), nan=np.inf)
        wrong = defined & (distance > ABSOLUTE[stage] + RELATIVE[stage] * np.abs(expected))
        beyond = int(wrong.sum())
        for number in range(NUDGED_RUNS):
            if not wrong.any():
                break
            if (capture.note, number) not in self._nudged:
                changed = nudged(capture, self.container, number)
                self._nudged[capture.note, number] = self.glsl(changed, (-1) ** number / (1 + number // 2))
            wrong &= distance > 2 * np.nan_to_num(np.abs(expected - self._nudged[capture.note, number]), nan=np.inf)
        result.unstable += beyond - int(wrong.sum())
        result.values += len(expected)
        result.undefined += int((~defined).sum())
        if not wrong.any():
            return ""
        assert capture.draw is not None
        first = int(np.argmax(wrong))
        if capture.draw.exports:
            vertex, vector = divmod(first // 4, 1 + capture.draw.exports.parameters)
            place = f"vertex {vertex}, {f'param{vector - 1}' if vector else 'pos0'}"
        else:
            place = "pixel ({1}, {0}), mrt0".format(*divmod(first // 4, capture.draw.width))
        return (
            f"{place}.{'xyzw'[first % 4]} is {found[first]:.7g}, not {expected[first]:.7g} "
            f"({wrong.sum()} of {len(wrong)} values are wrong)"
        )

    def run(self, seed: int) -> Result:
        maker = PigletMaker(self.shader, self.container)
        trials = maker.best(seed, FEWEST_SETS, MOST_SETS)
        reached = set().union(*(trial.reached for trial in trials))
        result = Result(sets=len(trials), instructions=len(maker.addresses), reached=len(reached))
        expectations = [self.glsl(trial.capture) for trial in trials]
        for trial, expected in zip(trials, expectations, strict=True):
            difference = self.judge(trial.capture, expected, self.translated(trial.capture), result)
            if difference and not result.difference:
                result.difference = f"{difference}; {self.blame(seed)}"
        exports = trials[0].capture.draw and trials[0].capture.draw.exports
        width = exports.stride // 4 if exports else 4
        result.varies = len(np.unique(np.nan_to_num(expectations).reshape(-1, width), axis=0)) > 1
        if planted := self.wrong_instruction(reached, Random(seed)):
            result.caught = any(
                self.judge(trial.capture, expected, self.translated(with_word(trial.capture, *planted)), Result())
                for trial, expected in zip(trials, expectations, strict=True)
            )
        return result

    def blame(self, seed: int) -> str:
        """The reference runs the file's code without the translator."""
        for trial in PigletMaker(self.shader, self.container, filtered=False).best(seed, FEWEST_SETS):
            after = trial.capture.copy()
            self.device.run(after)
            if differences(trial.after, after, RELATIVE["ps"]):
                return "the reference interpreter disagrees with the translation too"
        return "the reference interpreter agrees with the translation, so the file's code departs from its own GLSL"

    def wrong_instruction(self, reached: set[int], random: Random) -> tuple[int, int] | None:
        """The offset of one instruction, chosen at random, and its first word with another opcode."""
        instructions = Layout(self.shader).instructions
        choices = [instructions[at] for at in sorted(reached) if instructions[at].op.name in WRONG_OPCODES]
        if not choices:
            return None
        inst = random.choice(choices)
        shift = 17 if inst.word0 >> 26 == 0x34 or inst.op.encoding == VOP3 else {VOP1: 9, VOP2: 25}[inst.op.encoding]
        return inst.address, inst.word0 + (BY_NAME[WRONG_OPCODES[inst.op.name]].code - inst.op.code << shift)


def with_word(capture: Capture, offset: int, word: int) -> Capture:
    changed = capture.copy()
    changed.memory.write(capture.programs[0].entry + offset, struct.pack("<I", word))
    return changed


def piglet_files(folder: Path) -> Iterator[Path]:
    """By content. Some have the number of a GL binary format in front."""
    for path in sorted(folder.rglob("*")) if folder.is_dir() else [folder]:
        if path.is_file():
            with path.open("rb") as file:
                if MAGIC in (file.read(4), file.read(4)):
                    yield path


def summary(results: list[Result], failed: int) -> Iterator[str]:
    matching = sum(not result.difference for result in results)
    yield f"{matching} of {len(results) + failed} match, over {sum(result.sets for result in results)} sets of data"
    if not results:
        return
    shares = [result.reached / result.instructions for result in results]
    reached = sum(result.reached for result in results) / sum(result.instructions for result in results)
    yield f"instructions reached: {reached:.1%}; least in one shader: {min(shares):.1%}"
    yield f"outputs vary in {sum(result.varies for result in results)} of {len(results)}"
    values, undefined, unstable = (
        sum(getattr(r, name) for r in results) for name in ("values", "undefined", "unstable")
    )
    yield f"of {values} values, {undefined} are undefined in the GLSL, and {unstable} are excused as unstable"
    planted = [result.caught for result in results if result.caught is not None]
    yield f"a planted wrong opcode fails the comparison in {sum(planted)} of {len(planted)}"


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", metavar="FOLDER", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--device", metavar="NAME", help="its number, or part of its name (default: lavapipe)")
    parser.add_argument("--validate", action="store_true", help="fail on any error from Vulkan's validation layer")
    args = parser.parse_args(argv)
    paths = list(piglet_files(args.folder))
    if not paths:
        parser.error(f"there is no piglet file under {args.folder}")

    results, failed = [], 0
    try:
        device = Device(args.device, validate=args.validate)
    except gcn2spv.Error as error:
        parser.error(str(error))
    with device, np.errstate(all="ignore"):
        for path in paths:
            try:
                result = Comparison(device, path).run(args.seed)
            except gcn2spv.Error as error:
                print(printable(f"{path}: FAILED: {error.cause}"), flush=True)
                failed += 1
                continue
            results.append(result)
            remarks = [f"{result.reached} of {result.instructions} instructions reached"]
            remarks += ["constant output"] * (not result.varies) + ["planted opcode missed"] * (result.caught is False)
            remarks += [f"{result.unstable} of {result.values} values unstable"] * (result.unstable > 0)
            verdict = f"DIFFERS: {result.difference}" if result.difference else "matches"
            print(printable(f"{path}: {verdict}; {', '.join(remarks)}"), flush=True)
    print(*summary(results, failed), sep="\n")
    return int(failed > 0 or any(result.difference for result in results))


if __name__ == "__main__":
    os.environ.setdefault("GCN2SPV_TOOLS", str(Path(__file__).resolve().parents[1] / ".tools"))
    sys.exit(main())
