"""The studies that need networks. Only a worker imports them, so that torch stays out of the main process."""
