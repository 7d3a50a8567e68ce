"""The project on disk, and the processes that run in it."""
