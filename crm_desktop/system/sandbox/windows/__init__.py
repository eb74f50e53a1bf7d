"""Windows: the host starts the child in an AppContainer without capabilities, and in a Job."""
