"""The digits experiment, which `verify` runs: its protocol, the training of one seed, and the whole run."""
