"""Coding tasks with behavioural checks, and a runner that measures an agent on them."""
