"""The Agent Client Protocol, by which an editor holds conversations over stdin and stdout."""
