"""One function for each command. It parses arguments, calls `Recsys` and prints the result."""
