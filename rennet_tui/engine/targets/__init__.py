"""Opens a target's review, and follows the target as it moves."""
