"""The scene-graph paper's detectors, features and graph networks."""
