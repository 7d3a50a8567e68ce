"""Understanding source code: outlines, syntax, retrieval and language servers."""
