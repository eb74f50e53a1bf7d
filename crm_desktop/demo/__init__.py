"""The demo's source material: the mailbox and the old spreadsheet of an invented founder."""

from crm_desktop.demo.files import write_demo_files
from crm_desktop.demo.story import FOUNDER_ADDRESS

__all__ = ["FOUNDER_ADDRESS", "write_demo_files"]
