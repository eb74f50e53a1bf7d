"""What a benchmark is given: a scratch folder, and the size and seed of its job."""

from dataclasses import dataclass
from pathlib import Path

from benchmarks.crm import Crm
from tests.support.generators.mailbox import write_mailbox


@dataclass(frozen=True)
class Setting:
    folder: Path
    scale: float
    seed: int

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.scale))

    def new_crm(self, name: str = "crm") -> Crm:
        """An empty CRM that is past its first run, so that no figure includes the set-up."""
        crm = Crm(self.folder / name)
        crm.export("contacts")
        return crm

    def mailbox(self, *, messages: int, people: int, maildir: bool = False) -> Path:
        """The same sizes give the same messages, in either format."""
        path = self.folder / f"{messages}.{'maildir' if maildir else 'mbox'}"
        write_mailbox(path, messages=messages, people=people, seed=self.seed, maildir=maildir)
        return path
