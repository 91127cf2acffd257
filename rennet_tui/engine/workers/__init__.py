"""The coding agents, commands and people that carry out a work order."""
