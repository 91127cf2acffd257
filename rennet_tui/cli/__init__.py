"""The command line: prints a review, and turns arguments into commands."""
