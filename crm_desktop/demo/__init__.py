"""The demo: the mailbox and old spreadsheet of an invented founder. Start at `loading`."""

from crm_desktop.demo.files import FOUNDER_ADDRESS, write_demo_files

__all__ = ["FOUNDER_ADDRESS", "write_demo_files"]
