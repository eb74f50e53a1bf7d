"""What depends on the operating system: paths, the keyring, logs, processes and the sandbox.

The modules stand alone. `paths.py` says where data lives, and `worker.py` runs heavy work.
"""
