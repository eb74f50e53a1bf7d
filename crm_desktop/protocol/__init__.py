"""The messages between the host and the sandboxed child.

`rpc.py` is the wire format. The other modules hold each tool's request and result. Models read a
request's class name and docstring as the tool's description.
"""
