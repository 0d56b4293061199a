"""What each command does: one module each, so that a command loads only what it uses. `main` gives the exit status."""
