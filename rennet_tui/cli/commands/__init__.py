"""A module for each command, imported only once that command is chosen."""
