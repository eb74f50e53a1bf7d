"""The agent's child process: the code that runs inside the sandbox.

Start with `__main__.py`, which lists what the host can ask of it. Its only way out is
`rpc_client.py`, with the messages of `protocol`.
"""
