"""Finding the problems of a patch, by reading it and by running it on a copy."""
