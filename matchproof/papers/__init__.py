"""What a paper folder is, and how one is verified."""
