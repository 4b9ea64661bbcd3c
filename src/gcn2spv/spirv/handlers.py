"""Importing these modules registers the operations that need code of their own to be emitted."""

# ruff: noqa: F401
import gcn2spv.spirv.arithmetic
import gcn2spv.spirv.images
import gcn2spv.spirv.memory
import gcn2spv.spirv.variables
import gcn2spv.spirv.waves
