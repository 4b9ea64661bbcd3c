"""Structured SSA to SPIR-V words."""
