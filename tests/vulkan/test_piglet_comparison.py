"""tools/compare_piglet.py passes a shader that does what its GLSL says, and fails one that does not."""

import struct
import sys

import pytest

from support import EXAMPLES, ROOT, corpus_file, tool
from support.engines import device

sys.path.insert(0, str(ROOT / "tools"))
import compare_piglet

GLSL = """#version 100
precision mediump float;
uniform sampler2D {texture};
uniform vec4 tint, unused;
varying vec2 texcoord;
vec4 sample(sampler2D from) {{ return texture2D(from, texcoord); }}
void main() {{ gl_FragColor = sample({texture}) {operator} tint; }}
"""


@pytest.fixture(autouse=True)
def _shared_device(monkeypatch):
    tool("glslang")
    monkeypatch.setattr(compare_piglet, "Device", lambda *_, **__: device())
    monkeypatch.setattr(device(), "close", lambda: None)


def compare(folder, operator):
    source = GLSL.format(texture="albedo", operator=operator).encode()
    binary = (EXAMPLES / "shaders/textured_ps.sb").read_bytes()
    wrapped = struct.pack("<4I", 0xE891BC71, 100, 1, len(source)) + source + struct.pack("<I", len(binary)) + binary
    (folder / "below").mkdir()
    (folder / "below/shader.bin").write_bytes(wrapped)
    (folder / "notes.txt").write_text("not a shader")
    return compare_piglet.main([str(folder)])


def test_a_faithful_shader_matches_and_a_planted_opcode_does_not(tmp_path, capsys):
    assert compare(tmp_path, "*") == 0
    said = capsys.readouterr().out
    for line in ("1 of 1 match", "reached: 100.0%", "outputs vary in 1 of 1", "fails the comparison in 1 of 1"):
        assert line in said


def test_other_glsl_differs(tmp_path, capsys):
    assert compare(tmp_path, "* 1.01 *") == 1
    assert "DIFFERS: pixel" in capsys.readouterr().out


@pytest.mark.parametrize("name", ["SDL/PS4_SHADER_VERTEX_DEFAULT.piglet", "OrbisGL/Shaders_14.piglet"])
def test_real_shaders(name):
    assert compare_piglet.main([str(corpus_file(name))]) == 0
