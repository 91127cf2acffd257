"""The diff, the file tree and the jump to a file."""
