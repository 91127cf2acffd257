"""Works out which commits and paths a target means."""
