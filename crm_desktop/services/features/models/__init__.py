"""Which language model is in use, what it costs, and what has been spent."""
