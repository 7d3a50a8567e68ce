"""What a model can call. Tools prepare actions and run them; they never print or prompt."""
