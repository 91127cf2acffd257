"""The checkout before and after a worker, and the way back."""
