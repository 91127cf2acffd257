"""Runs a script on one side of a change, where it can reach nothing else and leaves no trace."""
