"""Calibrating a rig: a tool's tip, the camera, and the hand-eye transform."""
