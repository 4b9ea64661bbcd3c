"""Recompile PlayStation 4 shaders to SPIR-V."""
