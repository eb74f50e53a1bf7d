"""Runs each job undisturbed, and then again and again with a kill -9 at a seeded moment."""

import json
import random
import re
import signal
from contextlib import closing, suppress
from dataclasses import dataclass

import psycopg

from tests.crashes.jobs import BACKUP, write_files
from tests.crashes.killing import kill_when_frozen
from tests.crashes.oracle import Oracle, is_whole_backup
from tests.crashes.puppet import PATIENCE_SECONDS
from tests.crashes.tap import COUNTED
from tests.db.embedded_support import answers, wait_until

_MOST_MISSES = 12
_DELAYS = 0, 0, 0.0003, 0.001, 0.003, 0.01  # so that some kills land inside a statement
_PLAIN = re.compile("connection to the (database|hub) was lost|was interrupted|could not start")


@dataclass
class Rehearsal:
    before: dict
    after: dict
    hub: dict
    trips: int
    commits: list[int]


class Harness:
    def __init__(self, rig, seed):
        self.rig, self._seed = rig, seed
        self.landed = 0
        self.while_writing = self.missed = 0
        write_files(rig.folder, seed)

    def run(self, job, victims):
        """One kill in mid-work for each of `victims`. Leaves the job done."""
        rng = random.Random(f"{self._seed} {job.name}")
        rehearsal = self._rehearse(job)
        for victim in victims:
            tries = (self._try(job, rehearsal, victim, rng) for _ in range(_MOST_MISSES))
            assert any(tries), f"The {victim} was never there to kill during {job.name}."

    def _rehearse(self, job):
        job.prepare(self.rig)
        self.rig.save()
        before = self._content() if job.is_atomic and any(self.rig.data.iterdir()) else {}
        puppet = self._start(job)
        assert self._see_out(job, puppet) == 0, puppet.complained
        self.rig.await_quiet()
        trips, commits = json.loads((puppet.notes / COUNTED).read_text())
        return Rehearsal(before, self._content(), self._hub_content(), trips, commits)

    def _try(self, job, rehearsal, victim, rng):
        """Returns whether the kill landed in mid-work. Either way, all must be well after it."""
        moment, delay = _moment(rehearsal, rng), rng.choice(_DELAYS)
        self.rig.go_back()
        puppet = self._start(job, moment)
        try:
            kill = kill_when_frozen(
                self.rig, puppet, victim, delay, lambda: self._is_over(job, puppet)
            )
            was_cut_short = self._check(job, rehearsal, puppet, kill, victim)
        except BaseException as failure:
            failure.add_note(f"{job.name}: {victim} killed at {moment}+{delay}, seed {self._seed}")
            failure.add_note(f"It said: {puppet.said}{puppet.complained}")
            raise
        if not was_cut_short:
            self.missed += 1
            return False
        self.landed += 1
        self.while_writing += kill.was_writing
        return True

    def _check(self, job, rehearsal, puppet, kill, victim):
        status = puppet.wait() if kill and victim == "app" else self._see_out(job, puppet)
        assert "Traceback" not in puppet.complained
        assert "Something went wrong" not in puppet.complained
        if status != 0 and not (kill and victim == "app"):
            assert kill, f"It failed undisturbed, with status {status}."
            assert not job.survives, "It did not recover."
            assert _PLAIN.search(puppet.complained), "It did not say why it failed."
        self.rig.await_quiet()
        with self.rig.inspection() as oracle:
            self._check_remains(job, rehearsal, oracle, puppet, kill)
            if status != 0:
                self._take_up_again(job, oracle)
            differing = oracle.content().items() ^ rehearsal.after.items()
            assert not differing and not (faults := oracle.faults()), differing or faults
            assert oracle.column("SELECT objid FROM pg_locks WHERE locktype = 'advisory'") == []
        assert self._hub_content() == rehearsal.hub
        self.rig.await_quiet()
        assert self.rig.leftovers() == []
        return bool(kill) and not _is_finished(job, kill.said)

    def _check_remains(self, job, rehearsal, oracle, puppet, kill):
        assert not (faults := oracle.faults()), faults
        content = oracle.content()
        if job.is_atomic:
            assert content in (rehearsal.before, rehearsal.after)
        if _is_finished(job, puppet.said):
            assert content == rehearsal.after
        if kill and not (job.name == "restore" and content == rehearsal.after):
            assert kill.commits <= oracle.commits()
        if acknowledged := re.findall("^Saved (.+)", puppet.said, re.MULTILINE):
            written = oracle.column("SELECT new FROM changes WHERE field = 'title'")
            assert set(acknowledged) <= set(written)
        assert all(map(is_whole_backup, self.rig.home.rglob("*.crmbackup")))
        if "Backed up" in puppet.said:
            assert (self.rig.folder / BACKUP).exists()

    def _take_up_again(self, job, oracle):
        if "child" in job.victims:
            oracle.let_leases_run_out()
        self.rig.start(*job.command).succeed()
        if any("proof" in path.name for path in self.rig.leftovers()):
            self.rig.start("doctor").wait()  # A sandbox's bait goes when the next one starts.

    def _start(self, job, moment=0):
        command = () if job.script else ("agent", "run") if job.serves else job.command
        return self.rig.start(*command, script=job.script, moment=moment)

    def _see_out(self, job, puppet):
        if job.serves:
            wait_until(lambda: self._is_over(job, puppet), PATIENCE_SECONDS)
            puppet.process.send_signal(signal.SIGTERM)
        return puppet.wait()

    def _is_over(self, job, puppet):
        if job.serves and "Working the queue" in puppet.complained:
            with suppress(psycopg.OperationalError), closing(Oracle(self.rig.conninfo)) as oracle:
                if not oracle.column("SELECT 1 FROM agent_tasks LIMIT 1"):
                    return True
        return not puppet.is_running()

    def _content(self):
        with self.rig.inspection() as oracle:
            return oracle.content()

    def _hub_content(self):
        """Not what is derived, which a hub works out only for those who work on it."""
        if not self.rig.is_linked:
            return {}
        wait_until(lambda: answers(self.rig.hub_url), PATIENCE_SECONDS)
        with closing(Oracle(self.rig.hub_url)) as hub:
            assert hub.faults() == {}
            return hub.content()


def _moment(rehearsal, rng):
    """A third are at a commit or just after it, where most could go wrong."""
    if rng.random() < 1 / 3:
        return min(rng.choice(rehearsal.commits) + rng.choice((0, 2)), rehearsal.trips)
    return rng.randint(1, rehearsal.trips)


def _is_finished(job, said):
    """A command says nothing on stdout until its work is done."""
    return job.command[-1] in said if job.name == "window edit" else bool(said)
