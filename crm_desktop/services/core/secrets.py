"""Secrets for calls to outside services. A locked keyring makes such a call wait, and not fail."""

from crm_desktop.domain.service_errors import NeedsUserAction
from crm_desktop.system.secrets import KeyringLocked, read_secret

# Once its prompt has been dismissed, each further try brings it up again.
_WHILE_ASKING_SECONDS, _AFTER_REFUSAL_SECONDS = 5, 300


class WaitingForKeyring(NeedsUserAction):
    pass


def needed_secret(name: str) -> str | None:
    """Returns None if the secret is unset. Raises if the keyring is locked."""
    try:
        return read_secret(name)
    except KeyringLocked as locked:
        pause = _WHILE_ASKING_SECONDS if locked.is_asking else _AFTER_REFUSAL_SECONDS
        raise WaitingForKeyring(str(locked), pause) from locked
