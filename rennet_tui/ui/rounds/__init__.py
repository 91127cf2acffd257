"""Rounds on screen: the work order, the worker at work, the report and the ledger."""
