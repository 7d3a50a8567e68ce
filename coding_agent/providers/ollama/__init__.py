"""Ollama, through its own API: only that can fix the window and forbid cutting the prompt."""
