"""Lemmas and derived rules. Each is a fixed sequence of the kernel's rules, so nothing here is trusted or searches."""
