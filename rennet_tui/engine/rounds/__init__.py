"""Runs a round: the work order, the receipt, the report and undo."""
