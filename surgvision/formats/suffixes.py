"""What a file's name says about its kind."""

SEQUENCE_SUFFIXES = (".mha", ".mhd", ".nrrd", ".nhdr")
LOG_SUFFIXES = (".tsv", ".csv", ".dat", ".log", ".traj", *SEQUENCE_SUFFIXES)
CAMERA_SUFFIXES = (".yml", ".yaml", ".xml", ".json")
SLICER_TRANSFORM_SUFFIXES = (".h5", ".hdf5", ".tfm")
VIDEO_SUFFIXES = (
    *(".mp4", ".m4v", ".avi", ".mov", ".mkv", ".webm", ".wmv"),
    *(".ts", ".mts", ".m2ts", ".mpg", ".mpeg"),
)
