"""Understanding tool calls that a server did not parse, or a model got slightly wrong."""
