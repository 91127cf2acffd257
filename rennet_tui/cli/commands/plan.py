"""`plan` says what a review would send and cost."""

from rennet_tui.cli.plans import plan

__all__ = ["plan"]
