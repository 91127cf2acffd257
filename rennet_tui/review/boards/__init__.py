"""Boards and their elements, the generations that hold them, and the verdict."""
