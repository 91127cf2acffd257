"""Works with the coding agent that the user has open: its conversations, hooks and plugin."""
