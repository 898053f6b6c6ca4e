"""Picks the frame of a projection to show: the one asked for or, until that is computed, the latest that is ready."""

from dataclasses import dataclass, replace

import numpy as np
import streamlit as st

from gssl.analysis.projection import aligned
from gssl.runs.embedding import EmbeddingRef
from gssl.server.visitors import visitor
from gssl.server.workers import jobs
from gssl.store.entry import Entry
from gssl.ui.embeddings import Embeddings, epoch_caption, epoch_unless_last, item_noun
from gssl.ui.tracking import track
from gssl.ui.waiting import fetch
from gssl.views.embeddings.controls import ProjectionJob
from gssl.views.embeddings.jobs import FEWEST_POINTS, Pca, Projection, TrackProjection, Tsne


@dataclass(frozen=True)
class Frame:
    """One embedding's points at one epoch."""

    points: np.ndarray  # (shown nodes, dimensions)
    epoch: str  # its caption, which is empty for the last epoch
    preserved: np.ndarray | None = None  # as in `Projected`
    current: bool = True  # whether this is the epoch on view of a run that has finished


def frames_to_show(
    embeddings: Embeddings, projection_job: ProjectionJob, points: int
) -> tuple[dict[str, Frame], Projection | None]:
    """Returns each embedding's frame, and a job of the projection that they show.

    Without a job they show the snapshots' PCA. If that only stands in for another projection, a caption says why.
    """
    wanted = {name: projection_job(embedding) for name, embedding in embeddings.items()}
    job = next(iter(wanted.values()))
    live = any(embedding.live for embedding in embeddings.values())
    snapshots = {
        name: Frame(embedding.snapshot.points, epoch_unless_last(embedding), current=not embedding.live)
        for name, embedding in embeddings.items()
    }
    if isinstance(job, Pca) and job.dimensions == 2:
        if not live and points >= FEWEST_POINTS:
            for name, own in wanted.items():
                if not (projected := fetch(own, patience=0)):
                    break
                snapshots[name] = replace(snapshots[name], preserved=projected.preserved)
        return snapshots, None

    if points < FEWEST_POINTS:
        reason = f"needs {FEWEST_POINTS} {item_noun(job.graph)}s"
    elif live and isinstance(job, Tsne):
        reason = "waits for training to end"
    elif len(frames := _latest_frames(embeddings, wanted)) == len(embeddings):
        return frames, job
    else:
        reason = "is on its way"
    st.caption(f"This is PCA in 2D: {job.title} in {job.dimensions}D {reason}.")
    return snapshots, None


def _latest_frames(embeddings: Embeddings, wanted: dict[str, Projection]) -> dict[str, Frame]:
    """Returns the frames that are ready. Each is aligned to the one shown before, which stands in until then."""
    _withdraw_others(wanted)
    shown_before: dict[Entry, Frame] = st.session_state.get("frames_shown", {})
    shown, frames = {}, {}
    for name, embedding in embeddings.items():
        key = wanted[name].model_copy(update={"epoch": 0}).entry  # the same at every epoch
        before = shown_before.get(key)
        frame = _frame(embedding, wanted[name])
        if frame and before and before.points.any():
            frame = replace(frame, points=aligned(frame.points, before.points))
        if frame:
            frames[name] = frame
            shown[key] = Frame(frame.points, frame.epoch or epoch_caption(embedding), current=False)
        elif before:
            frames[name] = shown[key] = before
    st.session_state["frames_shown"] = shown
    return frames


def _frame(embedding: EmbeddingRef, job: Projection) -> Frame | None:
    if not embedding.live:
        projected = fetch(job)
        return Frame(projected.points, epoch_unless_last(embedding), projected.preserved) if projected else None
    tracking = TrackProjection.of(embedding, title=job.title, dimensions=job.dimensions, settings=job.settings)
    if trajectory := track(tracking, embedding):
        epoch, measurement = trajectory.at(embedding)
        return Frame(measurement["points"], f"epoch {epoch}", current=False)
    return None


def _withdraw_others(wanted: dict[str, Projection]) -> None:
    """Takes the frames that the visitor has asked for, and no longer wants, out of the queue."""
    entries = {job.entry for job in wanted.values()}
    for entry in st.session_state.get("frames_wanted", set()) - entries:
        ticket = jobs.ticket(entry)
        if ticket and ticket.state == "queued":
            jobs.cancel(ticket, visitor())
    st.session_state["frames_wanted"] = entries
