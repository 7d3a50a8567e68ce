"""Making an Ollama model from weights."""
