"""The command line: commands, terminal output, the report page and the HTTP routes."""
