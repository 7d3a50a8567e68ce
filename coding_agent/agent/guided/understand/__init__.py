"""Reading a request: its words in, an `Intent` out."""
