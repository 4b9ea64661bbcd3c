"""The MIMG instructions."""
