"""Boards, asks and questions as items to list and notes to show inline."""
