"""OpenAI, Anthropic, and the servers that speak their APIs, through the official SDKs."""
