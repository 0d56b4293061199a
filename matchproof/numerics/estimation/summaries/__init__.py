"""What is kept of a table or a stream of rows: statistics, a sample, a sketch or a spectrum."""
