"""Having the model write one file, and cleaning up after it."""
