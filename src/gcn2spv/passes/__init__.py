"""Rewrites from wave64 SSA to structured, typed SSA for one invocation."""
