"""Parses git's diffs and saved patches into files and hunks."""
