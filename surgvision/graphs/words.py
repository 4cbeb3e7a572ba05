"""Names as datasets store them, and as people say them."""

NO_TARGET = "null_target"
PRESET_INTERACTIONS = (
    *("idle", "grasping", "retraction", "tissue_manipulation", "tool_manipulation", "cutting"),
    *("cauterization", "suction", "looping", "suturing", "clipping", "staple"),
    "ultrasound_sensing",
)
_SPOKEN = {"null_verb": "idle", NO_TARGET: "nothing"}


def plain_name(name: str) -> str:
    return "_".join(name.lower().split())


def spoken(name: str) -> str:
    return _SPOKEN.get(name, name.replace("_", " "))
