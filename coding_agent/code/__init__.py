"""Understanding source code: outlines, retrieval and language servers."""
