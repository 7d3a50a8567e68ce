"""The REPL. Only this package imports rich and prompt_toolkit."""
