"""The laws and the tactics of each function and binder of the language."""
