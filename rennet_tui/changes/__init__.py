"""Git in, change out; reading a captured tree; checkpoints."""
