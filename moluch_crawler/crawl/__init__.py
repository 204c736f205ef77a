"""What one run shares, in small parts: its job, its outcome, and the means to stop it."""
