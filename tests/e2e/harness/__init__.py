"""What the end-to-end tests run dibs with: a daemon, and clients that share no code with it."""
