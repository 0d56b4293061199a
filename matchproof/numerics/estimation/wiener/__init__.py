"""The Wiener filter, which takes a nuisance out of shifted rows."""
