"""The sender's own signature, and what it states.

`find_signature` reads a message once. The researcher proposes the values in `Signature.stated`,
and the evidence gate checks anyone's proposal against the same reading with `proves`.
"""

from crm_desktop.domain.signature.fields import Detail, Signature, proves
from crm_desktop.domain.signature.locate import find_signature

__all__ = ["Detail", "Signature", "find_signature", "proves"]
