"""Captures: one dispatch or draw with all its state, to be replayed without the game."""

from gcn2spv.capture.draw import Blend, Depth, Draw, Exports, Indices, Target, Vertex
from gcn2spv.capture.file import dumps, load_shader, parse
from gcn2spv.capture.memory import Memory
from gcn2spv.capture.model import Capture, Program
from gcn2spv.capture.recording import record

__all__ = [
    "Blend",
    "Capture",
    "Depth",
    "Draw",
    "Exports",
    "Indices",
    "Memory",
    "Program",
    "Target",
    "Vertex",
    "dumps",
    "load_shader",
    "parse",
    "record",
]
