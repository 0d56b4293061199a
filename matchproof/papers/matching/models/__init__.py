"""The networks of the blocks. Each is an encoder with sites, where a nuisance acts, and a head."""
