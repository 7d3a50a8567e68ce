"""The front end for scripts, which prints text or JSON and asks nothing."""
