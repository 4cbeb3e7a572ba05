from django.urls import path

from apps.graphs import api, downloads, viewer_views, views

urlpatterns = [
    path("projects/<uuid:pk>/interactions/", views.interactions, name="graphs"),
    path("projects/<uuid:pk>/interactions/import/", views.import_dataset, name="import-graphs"),
    path("projects/<uuid:pk>/interactions/new/", views.new_dataset, name="new-graphdataset"),
    path("projects/<uuid:pk>/interactions/mark/", views.start_marking, name="start-marking"),
    path("projects/<uuid:pk>/interactions/find/", views.find_interactions, name="find-graphs"),
    path("graphdatasets/<uuid:pk>/", views.dataset, name="graphdataset"),
    path("graphdatasets/<uuid:pk>/accept/", views.accept_import, name="accept-import"),
    path(
        "graphdatasets/<uuid:pk>/<slug:graph_action>/", views.launch_on_dataset, name="graph-launch"
    ),
    path("graphmodels/<uuid:pk>/", views.model, name="graphmodel"),
    path("graphresults/<uuid:pk>/", viewer_views.result, name="graphresult"),
    path(
        "graphresults/<uuid:pk>/reading.json",
        viewer_views.result_reading,
        name="graphresult-reading",
    ),
    path(
        "graphresults/<uuid:pk>/video/<str:name>",
        viewer_views.result_video,
        name="graphresult-video",
    ),
    path(
        "graphresults/<uuid:pk>/files/<str:graph_file>", downloads.download, name="graphresult-file"
    ),
    path("markings/<uuid:pk>/", viewer_views.marking, name="marking"),
    path("markings/<uuid:pk>/reading.json", viewer_views.marking_reading, name="marking-reading"),
    path(
        "markings/<uuid:pk>/outlines/<int:chunk>.json",
        viewer_views.outlines,
        name="marking-outlines",
    ),
    path(
        "api/v1/graphdatasets/<uuid:pk>/files/", api.Files.as_view(), name="api-graphdataset-files"
    ),
    path(
        "api/v1/graphdatasets/<uuid:pk>/check/", api.Check.as_view(), name="api-graphdataset-check"
    ),
    path("api/v1/markings/<uuid:pk>/edits/", api.Edits.as_view(), name="api-edits"),
]
