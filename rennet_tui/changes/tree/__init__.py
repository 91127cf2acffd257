"""Reads and searches the files of a captured change."""
