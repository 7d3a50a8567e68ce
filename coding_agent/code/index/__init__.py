"""The index of the project's definitions, which is searched by words and by meaning."""
