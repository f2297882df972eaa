"""Worlds that are stepped one command at a time: the fast simulator, or physics of others."""
