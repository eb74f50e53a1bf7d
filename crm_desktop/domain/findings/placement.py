"""Where a lead belongs among the founder's own pipelines and stages."""

import re
from collections.abc import Iterable

from crm_desktop.domain.findings.leads import LeadKind, LeadStage
from crm_desktop.domain.pipelines import DealOutcome, Pipeline, PipelinePurpose, Stage, purpose_of

_KINDS = {PipelinePurpose.SALES: LeadKind.SALES, PipelinePurpose.FUNDRAISING: LeadKind.FUNDRAISING}
_STAGE_NAMES = {
    LeadStage.MEETING: re.compile(r"\b(?:meeting|call|demo|discovery|pitch)", re.I),
    LeadStage.EVALUATION: re.compile(r"\b(?:evaluat|trial|pilot|poc\b|proof|diligence)", re.I),
    LeadStage.PROPOSAL: re.compile(r"\b(?:proposal|quot|offer|term)", re.I),
}
# For a pipeline whose names say nothing: the highest probability that fits each stage.
_PROBABILITIES = {
    LeadKind.SALES: {LeadStage.MEETING: 30, LeadStage.EVALUATION: 45, LeadStage.PROPOSAL: 60},
    LeadKind.FUNDRAISING: {LeadStage.MEETING: 30, LeadStage.EVALUATION: 60, LeadStage.PROPOSAL: 80},
}


def kind_of(pipeline: Pipeline) -> LeadKind | None:
    """None for a pipeline of something else, such as hiring."""
    return _KINDS.get(purpose_of(pipeline.name, (stage.name for stage in pipeline.stages)))


def pipeline_for(kind: LeadKind, pipelines: Iterable[Pipeline]) -> Pipeline | None:
    return next((pipeline for pipeline in pipelines if kind_of(pipeline) is kind), None)


def stage_for(
    pipeline: Pipeline, kind: LeadKind, reached: LeadStage, outcome: DealOutcome
) -> Stage | None:
    """By its name, or else by its probability. None if the pipeline lacks that outcome."""
    stages = [stage for stage in pipeline.stages if stage.outcome is outcome]
    if outcome is DealOutcome.OPEN and reached in _STAGE_NAMES:
        named = [stage for stage in stages if _STAGE_NAMES[reached].search(stage.name)]
        likely = [stage for stage in stages if stage.probability <= _PROBABILITIES[kind][reached]]
        stages = named or likely[-1:] or stages
    return next(iter(stages), None)
