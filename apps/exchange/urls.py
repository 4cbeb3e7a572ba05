from django.urls import path

from apps.datasets.models import Dataset
from apps.exchange import export_views, import_views
from apps.graphs.models import GraphModel
from apps.models.models import Model
from apps.results.models import Result

urlpatterns = [
    path("datasets/<uuid:pk>/export/", export_views.tracks, {"model": Dataset}, "dataset-export"),
    path("results/<uuid:pk>/export/", export_views.tracks, {"model": Result}, "result-export"),
    path("graphresults/<uuid:pk>/export/", export_views.graph_video, name="graphresult-export"),
    path("exports/<uuid:pk>/", export_views.download, name="export"),
    path("models/<uuid:pk>/network.onnx", export_views.onnx, name="model-onnx"),
    path("models/<uuid:pk>/model.surgweb", export_views.model_file, {"model": Model}, "model-file"),
    path(
        "graphmodels/<uuid:pk>/model.surgweb",
        export_views.model_file,
        {"model": GraphModel},
        "graphmodel-file",
    ),
    path("projects/<uuid:pk>/models/import/", import_views.model, name="import-model"),
    path(
        "projects/<uuid:pk>/datasets/import/", import_views.annotations, name="import-annotations"
    ),
]
