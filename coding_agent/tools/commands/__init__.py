"""Running shell commands and background jobs for the model."""
