"""The default method: one backbone pass for each frame, shared by the detector and the graph."""
