"""Exports, and imports of annotations and models."""

from pathlib import PurePath

from apps.datasets.models import Dataset
from apps.exchange.models import Export, IncomingFile
from apps.graphs.models import GraphModel, GraphResult
from apps.graphs.reading import Reading
from apps.jobs.lifecycle import Publish
from apps.jobs.models import Job, Output
from apps.models.models import Model
from apps.recordings.files import download_name
from apps.recordings.models import Case
from apps.results.models import Result
from surgvision.exchange.options import AnnotationOptions, ExportOptions
from surgvision.output import new_folder
from surgvision.progress import Progress
from workers.steps.recordings import checked_recording


def export(job: Job, progress: Progress) -> Publish:
    from surgvision.exchange.export import export

    tracks = job.inputs_of(Dataset).first() or job.inputs_of(Result).get()
    options = ExportOptions(**job.options)
    needs_source = options.frames or options.format in ("slicer", "video")
    source = checked_recording(job).files.folder if needs_source else None
    with new_folder(job.attempt_folder) as folder:
        path = folder / f"export{options.suffix}"
        export(tracks.folder, path, options, progress, source=source)
        path.rename(folder / "export")
    return _publisher(job, tracks, options)


def export_graphs(job: Job, progress: Progress) -> Publish:
    from surgvision.exchange.burning import burn_graphs
    from surgvision.formats.video import Video
    from surgvision.proxy import PROXY

    result = job.inputs_of(GraphResult).get()
    reading = Reading.with_corrections(result)
    video = Video((result.recording.proxy_folder if result.recording else result.folder) / PROXY)
    with new_folder(job.attempt_folder) as folder:
        size = result.report["size"]
        burn_graphs(reading.moments, reading.step_s, size, video, folder / "export", progress)
    return _publisher(job, result, ExportOptions(**job.options))


def _publisher(job: Job, output: Output, options: ExportOptions) -> Publish:
    name = download_name(output, f" {options.format}{options.suffix}")
    return lambda: Export.publish(job, name, size=(job.attempt_folder / "export").stat().st_size)


def import_model(job: Job, progress: Progress) -> Publish:
    from surgvision.exchange.model_import import import_model

    incoming = job.inputs_of(IncomingFile).get()
    progress.advance("Checking the model", 0)
    card, name = import_model(incoming.path, job.attempt_folder), PurePath(incoming.name).stem

    def publish() -> None:
        if card["kind"] == "graph_model":
            GraphModel.publish(job, name, card=card)
        else:  # a case of the same name counts as seen, which can only make a score more modest
            cases = [Case.named(job.project, case) for case in card["cases"]]
            Model.publish(job, name, card=card).cases.set(cases)

    return publish


def import_annotations(job: Job, progress: Progress) -> Publish:
    from surgvision.exchange.annotated import import_annotations

    recording, incoming = checked_recording(job), job.inputs_of(IncomingFile).get()
    report = import_annotations(
        incoming.path,
        recording.files.folder,
        job.attempt_folder,
        AnnotationOptions(**job.options),
        progress,
        case=str(recording.case),
    )
    name = f"Imported outlines of {recording}"
    scores = {"problem": "Imported outlines are not scored."}
    return lambda: Dataset.publish(job, name, recording=recording, report=report, scores=scores)


STEPS = {
    "export": export,
    "export-graphs": export_graphs,
    "import-model": import_model,
    "import-annotations": import_annotations,
}
