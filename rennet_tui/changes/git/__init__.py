"""Runs git, and reads its objects, attributes and working tree."""
