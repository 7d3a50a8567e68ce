def rows(table):
    """The commands of a table that has one on each line. In a command, ⏎ stands for a line break."""
    return [line.strip().replace("⏎", "\n") for line in table.splitlines() if line.strip()]
