"""What a model is sent, how it is called, and what that costs."""
