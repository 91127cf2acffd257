"""What can be said about a change without a model."""
