"""Fills an empty CRM with the demo's files. Its facts are left for the agent to find."""

import tempfile
from datetime import date, datetime
from pathlib import Path

from crm_desktop.demo import FOUNDER_ADDRESS, write_demo_files
from crm_desktop.demo.story import read_data
from crm_desktop.importers.run import run_import
from crm_desktop.services.core.store import Store
from crm_desktop.services.features.demo import enter_work, is_demo_entered
from crm_desktop.services.features.importing.report import ImportRequest


def enter_demo_work(store: Store, today: date) -> None:
    enter_work(store, read_data("work"), today)


def load_demo(store: Store) -> None:
    if is_demo_entered(store):
        return
    today = datetime.now().astimezone().date()
    with tempfile.TemporaryDirectory() as folder:
        files = write_demo_files(Path(folder), today)
        run_import(store, ImportRequest(tuple(files), (FOUNDER_ADDRESS,)))
    enter_demo_work(store, today)
