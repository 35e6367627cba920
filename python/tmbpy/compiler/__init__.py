"""Turns a template into a shared library, through a cache."""
