"""The digits experiment, which `verify` runs: its protocol, and the training of one seed."""
