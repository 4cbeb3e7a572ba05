"""The least role for each route. A page and its twin in the API share a name, and so a rule."""

from apps.projects.models import Role

VIEWER, REVIEWER, EDITOR, OWNER = Role

_USUAL = (VIEWER, EDITOR)  # to read, and to change
_UNUSUAL = {
    (VIEWER, VIEWER): "leave handover-done",
    (VIEWER, REVIEWER): "comment comment-delete api-edits dataset-decide reference-save",
    (VIEWER, OWNER): "members",
    (REVIEWER, REVIEWER): "reference-import reference-score dataset-stages",
    (EDITOR, EDITOR): (
        "original upload describe-recording recording-mapping import-recordings blanks "
        "rig-download rig-mapping calibrate-tip calibrate-camera api-files api-rig-files "
        "api-graphdataset-files launch graph-launch import-graphs new-graphdataset start-marking "
        "find-graphs import-model import-annotations dataset-export result-export export "
        "model-file model-onnx graphmodel-file share link link-preview link-clip link-bundle "
        "links delete bin links-detail blanks-detail exports-detail"
    ),
    (OWNER, OWNER): "invite set-role remove-member audit audit-csv link-video empty-bin",
}
_RULES = {name: roles for roles, names in _UNUSUAL.items() for name in names.split()}


def least_role(route: str, method: str) -> Role:
    to_read, to_change = _RULES.get(route, _USUAL)
    return to_read if method in ("GET", "HEAD", "OPTIONS") else to_change
