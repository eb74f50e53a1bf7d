"""The queue of the research agent, and what its runs read and write."""

from sqlalchemy import Connection

# The host hands a connection from one service to the next, and needs a name for its type.
__all__ = ["Connection"]
