"""Maps another CRM's stages onto those here, and makes the ones that are missing."""

from crm_desktop.db.tables.deals import stages
from crm_desktop.domain.ids import new_id
from crm_desktop.domain.incoming import StatedStage
from crm_desktop.domain.outcomes import likely_outcome, says_closed
from crm_desktop.domain.ownership import stamp_of
from crm_desktop.domain.pipelines import Outcome, Pipeline, Stage
from crm_desktop.domain.text import fold, words
from crm_desktop.services.deals.pipeline_edits import MOST_STAGES, add_pipeline
from crm_desktop.services.deals.pipelines import pipelines_in
from crm_desktop.services.importing.ledger import Ledger
from crm_desktop.services.journal.change import Change

_MOST_PIPELINES = 30
_LONGEST_NAME = 60
_FILLER = {"pipeline", "default"}  # "Sales Pipeline" is "Sales"
_CLOSING = (("Won", 100, Outcome.WON), ("Lost", 0, Outcome.LOST))
# The stages that HubSpot, Salesforce and Zoho come with, whose exports seldom state a probability.
_USUAL = {
    "appointment scheduled": 20,
    "qualified to buy": 40,
    "presentation scheduled": 60,
    "decision maker bought in": 80,
    "contract sent": 90,
    "prospecting": 10,
    "qualification": 10,
    "needs analysis": 20,
    "value proposition": 50,
    "id decision makers": 60,
    "identify decision makers": 60,
    "perception analysis": 70,
    "proposal price quote": 75,
    "negotiation review": 90,
}


class StageMap:
    def __init__(self, change: Change, ledger: Ledger) -> None:
        self._change, self._ledger = change, ledger
        self._pipelines = pipelines_in(change.connection)

    def stage(self, stated: StatedStage, present: Stage | None = None) -> Stage:
        """A won or lost deal goes to the stage of that outcome, whatever its last one was."""
        name, outcome = (stated.name or "")[:_LONGEST_NAME], stated.outcome
        if stated.probability is None:
            stated = stated._replace(probability=_USUAL.get(" ".join(words(name))))
        pipeline = self._pipeline(stated, name, present)
        for stage in pipeline.stages:
            if _alike(stage.name, name) and outcome in (None, stage.outcome):
                return stage
        outcome = _outcome(stated)
        if name and outcome is Outcome.OPEN:
            if len(pipeline.stages) < MOST_STAGES:
                if says_closed(name):
                    doubt = f"“{name}” does not say whether won or lost, so it is an open stage."
                    self._ledger.remarks.append(doubt)
                return self._add(pipeline, name, stated.probability)
            self._ledger.remarks.append(f"{pipeline.name} has no room for the stage “{name}”.")
        if present in pipeline.stages and present and present.outcome is outcome:
            return present
        return next((s for s in pipeline.stages if s.outcome is outcome), pipeline.stages[0])

    def with_id(self, stage_id: object) -> Stage | None:
        return next((s for p in self._pipelines for s in p.stages if s.id == stage_id), None)

    def _pipeline(self, stated: StatedStage, stage: str, present: Stage | None) -> Pipeline:
        name = (stated.pipeline or "")[:_LONGEST_NAME]
        for pipeline in self._pipelines:
            if _alike(pipeline.name, name):
                return pipeline
        if key := _key(name):
            if found := next((p for p in self._pipelines if _key(p.name) == key), None):
                return found
            if len(self._pipelines) < _MOST_PIPELINES:
                return self._add_pipeline(name, stated, stage)
            self._ledger.remarks.append(f"There is no room for the pipeline “{name}”.")
        own = [p for p in self._pipelines if present in p.stages]
        having = [p for p in self._pipelines if any(_alike(s.name, stage) for s in p.stages)]
        selling = [p for p in self._pipelines if p.is_revenue]
        likely = [*own, *(p for p in having if p in selling), *selling, *self._pipelines]
        return likely[0] if likely else self._add_pipeline("Sales", stated, stage)

    def _add_pipeline(self, name: str, stated: StatedStage, stage: str) -> Pipeline:
        is_open = stage and _outcome(stated) is Outcome.OPEN
        first = (stage, _percent(stated.probability, 10)) if is_open else ("New", 10)
        made = add_pipeline(self._change, name, [(*first, Outcome.OPEN), *_CLOSING])
        self._ledger.made["pipeline"] += 1
        self._pipelines = pipelines_in(self._change.connection)
        pipeline = next(pipeline for pipeline in self._pipelines if pipeline.id == made)
        counts = "counts" if pipeline.is_revenue else "does not count"
        self._ledger.remarks.append(
            f"The new pipeline “{name}” {counts} as revenue. Change that in Settings › Pipelines."
        )
        return pipeline

    def _add(self, pipeline: Pipeline, name: str, probability: int | None) -> Stage:
        """Among the open stages by its probability, or else as the last of them."""
        before = [stage for stage in pipeline.stages if stage.outcome is Outcome.OPEN]
        chance = _percent(probability, before[-1].probability if before else 10)
        before = [stage for stage in before if probability is None or stage.probability <= chance]
        stage = Stage(new_id(), pipeline.id, name, chance, Outcome.OPEN)
        order = [*before, stage, *(other for other in pipeline.stages if other not in before)]
        places = {each.id: at for at, each in enumerate(order)}
        moves = [
            (row, "position", places[row["id"]], stamp_of(row, "position"))
            for row in self._change.rows(stages, places)
            if row["position"] != places[row["id"]]
        ]
        self._change.overwrite(stages, moves)
        self._change.create(
            stages, [vars(stage) | {"position": places[stage.id], "outcome": Outcome.OPEN.value}]
        )
        self._ledger.made["stage"] += 1
        self._pipelines = pipelines_in(self._change.connection)
        return stage


def _outcome(stated: StatedStage) -> Outcome:
    """For a stage that the pipeline does not have. One that it has means what it means here."""
    return stated.outcome or likely_outcome(stated.name or "", stated.probability) or Outcome.OPEN


def _alike(one: str, other: str) -> bool:
    return (words(one) or fold(one)) == (words(other) or fold(other))


def _key(name: str) -> list[str]:
    return [word for word in words(name) if word not in _FILLER]


def _percent(stated: int | None, otherwise: int) -> int:
    return otherwise if stated is None else max(0, min(100, int(stated)))
