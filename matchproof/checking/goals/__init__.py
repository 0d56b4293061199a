"""Where a proof got stuck, in the names and the language of its claim."""
