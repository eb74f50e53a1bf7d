"""The queue of the research agent, and what its runs read and write."""
