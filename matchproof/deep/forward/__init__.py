"""What goes into a user's network and what comes out: batches, arguments, layers and features."""
