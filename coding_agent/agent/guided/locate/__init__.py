"""Finding what a request is about: the files, ranked by evidence, and the `Plan` of those to draft."""
