"""Reads a repository's settings and rules from a commit that the change cannot alter."""
