"""Rebuilds every shipped weight and table."""
