"""Captures a change from git or a patch, reads its files, and takes checkpoints of a checkout."""
