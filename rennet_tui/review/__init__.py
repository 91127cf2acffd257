"""The models and rules of a review. Nothing here does I/O."""
