"""Means under any law: whether they exist, their normal form, and inequalities between them."""
