"""A purge reaches what the agent has noted of a person under other records."""

from crm_desktop.db.tables.agent import brief_points, conversation_turns
from crm_desktop.domain.ids import new_id
from crm_desktop.domain.ownership import Actor
from crm_desktop.domain.records import RecordKind
from crm_desktop.host.model.chat import ChatTurnRunner
from crm_desktop.services.core.journal.writing import writing
from crm_desktop.services.core.queue import TaskKind, queue_recheck
from crm_desktop.services.core.request_log import list_logged_requests, request_recorder
from crm_desktop.services.crm.purge.purge import purge
from crm_desktop.services.features.chat import Turn, save_turn
from crm_desktop.services.features.research.planning import note_visits
from crm_desktop.services.features.research.profile import refresh_sketch
from crm_desktop.services.features.research.workspaces import (
    list_workspace_notes,
    workspace_notes_of,
)
from tests.support.records import add_deal, company_of, mentions, rows_of
from tests.support.servers.model import call, scripted_model
from tests.sync.devices import CONTACT, add_contact


def note(store, ref, text, shown=""):
    dossier = workspace_notes_of(store, ref.id, is_local=False)
    dossier.folder.mkdir(parents=True, exist_ok=True)
    (dossier.folder / "dossier.md").write_text(text)
    dossier.note_shown(store, shown)
    return dossier


def test_a_purge_reaches_what_was_noted_under_others(store):
    zelda = add_contact(store, "Zelda Quill", "zq@quill.example", title="Head of Falconry")
    ann, bob, cy, di = (
        add_contact(store, n, f"{n}@acme.example") for n in ("ann", "bo", "cy", "di")
    )
    with scripted_model(
        call("read_record", record=zelda.id),
        call("write_file", path="dossier.md", text="Her friend the falconer is leaving."),
    ) as model:
        model.turn_on(store)
        ChatTurnRunner(store, ann, "Take notes.").run()
    note(store, bob, "Reports to ZELDA\nQuill.")
    note(store, cy, "Was copied by Z.", shown='{"text": "Cc:\\nZQ@quill.example."}')
    kept = note(store, di, "Likes the game Zelda, and writes with a quill.", shown=str(ann.id))
    add_deal(store, "Robots", {zelda.id: None})
    refresh_sketch(store)
    with writing(store, "Research", Actor.AGENT, step=None) as change:
        point = {"contact_id": bob.id, "position": 0, "quote": "Yes.", "at": change.at}
        texts = "Zelda Quill's deputy", "Likes robots"
        change.create(brief_points, [point | {"id": new_id(), "text": text} for text in texts])
        note_visits(change, TaskKind.WEB, [zelda.id])
        queue_recheck(change.connection, bob.id, 30, "May succeed Zelda Quill")
        for prompt in ("Who is\nZelda Quill?", "Who is next?"):
            save_turn(change.connection, None, Turn(prompt))
    firm = company_of(store, "zq@quill.example")
    for host in ("www.quill.example", "acme.example"):
        request_recorder(store, "Read a site", firm)(host)
    assert len(list_workspace_notes(store)) == 4
    assert mentions(store, "such as head of falconry")

    purge(store, CONTACT, [zelda.id])
    assert mentions(store, "zelda", "zq@", "falcon") == []
    assert list_workspace_notes(store) == [kept]
    assert len(list(kept.folder.parent.glob("*.shown"))) == 1
    assert [row.text for row in rows_of(store, brief_points)] == ["Likes robots"]
    assert len(rows_of(store, conversation_turns)) == 1

    # A run that the purge overtook loses its notes. Mail that only quotes her costs none.
    assert not note(store, bob, "Her deputy", shown=str(zelda.id)).folder.exists()
    note(store, di, "More", shown="zq@quill.example wrote:")
    purge(store, RecordKind.COMPANY, [firm.id])
    assert list_workspace_notes(store) == [kept]
    assert [each.destination for each in list_logged_requests(store)] == [
        "acme.example",
        "(purged)",
    ]
    assert mentions(store, "quill") == []


def test_purging_a_duplicate_leaves_the_notes_on_its_namesake(store):
    ann, twin = (add_contact(store, "Ann Lee", f"ann@{n}.example") for n in ("acme", "bolt"))
    kept = note(store, ann, "Ann Lee sells robots.")
    purge(store, CONTACT, [twin.id])
    assert list_workspace_notes(store) == [kept]
