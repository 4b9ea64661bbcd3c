"""Carries out a `Job` with Vulkan calls. Only the worker process imports this."""
