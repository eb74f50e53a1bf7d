"""The row and actions for a job change, shared by Today and the timeline."""

from functools import partial

from crm_desktop.services.crm.job_changes.reading import JobChange, move_to_new_company
from crm_desktop.ui.common.feed import ActionRow, RowAction
from crm_desktop.ui.common.receipts import show_receipt
from crm_desktop.ui.core.session import Session
from crm_desktop.ui.kit import ago


def job_actions(session: Session, job: JobChange) -> list[RowAction]:
    move = partial(move_to_new_company, job_change_id=job.id)
    moving = RowAction("M", f"Move to {job.employer}", "building-2", lambda _: session.act(move))
    proof = RowAction(
        "R", "Read the evidence", "quote", lambda row: show_receipt(session, row, job.fact_id)
    )
    return [moving, proof] if job.can_move else [proof]


def job_row(session: Session, job: JobChange, *, named: bool) -> ActionRow:
    title = f"{job.contact.name} joined {job.employer}" if named else f"Joined {job.employer}"
    row: ActionRow = ActionRow(
        "briefcase",
        title,
        f"Was at {job.previous}",
        ago(job.at),
        lambda: show_receipt(session, row, job.fact_id),
        icon_role="agent",
    )
    return row.offer(*job_actions(session, job))
