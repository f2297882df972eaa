"""Optimisers, one to a file."""
