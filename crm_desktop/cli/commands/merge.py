from argparse import Namespace

from crm_desktop.cli.console import show
from crm_desktop.cli.opening import open_store
from crm_desktop.domain.records import RecordKind
from crm_desktop.services.crm.duplicates.merge import merge
from crm_desktop.services.crm.records.lookup import find_record


def run(arguments: Namespace) -> None:
    kinds = [kind for kind in RecordKind if arguments.kind in (None, kind.noun)]
    with open_store(arguments) as store:
        keep = find_record(store, arguments.keep, kinds)
        other = find_record(store, arguments.other, [keep.kind])
        show(f"Done: {merge(store, keep.kind, keep.id, other.id)}")
