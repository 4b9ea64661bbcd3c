"""The resource plan: what a host binds for each draw, and what keys its cache."""
