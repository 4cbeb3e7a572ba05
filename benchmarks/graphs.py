"""Accuracy, speed and memory of the graph commands.

usage: python -m benchmarks.graphs DATA TOOLS WORK [endovis] [cholec] [speed] [studies]

DATA holds endovis18-labels.zip, cholect50/ and clips/. TOOLS holds the independent
score_graphs.py. Outputs go to WORK, where later parts find them.
"""

import time
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from benchmarks.measure import main, repeat_video, script, show, surgweb
from surgvision.formats.video import Video


@dataclass(frozen=True)
class Bench:
    data: Path
    tools: Path
    work: Path

    def endovis(self) -> None:
        self._train_and_score(
            "endovis18-labels.zip", ["seq_1", "seq_5", "seq_16"], ["--given-boxes"]
        )

    def cholec(self) -> None:
        self._train_and_score("cholect50", ["VID73"], ["--given-boxes", "--no-given-boxes"])

    def speed(self) -> None:
        """Every frame of a 1 fps video becomes a graph, so both sides do the same work."""
        clip = self.data / "clips/cholecystectomy.mp4"
        video = repeat_video(clip, self.work / "one-a-second.mp4", 2, (854, 480), rate=1)
        cost = surgweb(
            "graph", video, "--model", self.work / "model-cholect50", out=self.work / "graphs-speed"
        )
        rate, recipe = len(Video(video)) / cost["seconds"], _recipe_rate(Video(video))
        show(
            "graph",
            cost
            | {
                "frames_per_s": round(rate, 1),
                "recipe": round(recipe, 2),
                "times_recipe": round(rate / recipe, 1),
            },
        )

    def studies(self) -> None:
        for study in ("networks", "ablation", "features", "detectors"):
            out = self.work / f"study-{study}"
            options = ("--study", study, "--validate", "VID73", "--minutes", 1)
            show(study, surgweb("graph-study", self.data / "cholect50", *options, out=out))
            print((out / "table.csv").read_text(encoding="utf-8"), flush=True)

    def _train_and_score(self, name: str, held_out: list[str], flags: list[str]) -> None:
        dataset, model = self.data / name, self.work / f"model-{Path(name).stem}"
        show(
            f"graph-train {name}",
            surgweb("graph-train", dataset, "--validate", *held_out, out=model),
        )
        for flag in flags:
            out = self.work / f"graphs-{Path(name).stem}{flag}"
            cost = surgweb(
                "graph", dataset, "--model", model, flag, "--sequences", *held_out, out=out
            )
            show(
                f"graph {name} {flag}",
                script(self.tools / "score_graphs.py", dataset, out, *held_out) | cost,
            )


def _recipe_rate(video: Video, count: int = 15) -> float:
    """SSD300 on VGG-16, then ResNet-18 on five crops: two tools, a tissue and their two unions.

    Stock torchvision with random weights. Its start-up and its graph network are not counted.
    """
    import torch  # not above, since a child's peak memory starts from this process's
    import torchvision

    torch.set_grad_enabled(False)
    detector = torchvision.models.detection.ssd300_vgg16(
        weights_backbone=None, score_thresh=1.0
    ).eval()
    features = torchvision.models.resnet18().eval()
    times = []
    for frame in islice(video.frames(), count + 1):
        picture = torch.tensor(frame.pixels(frame.size)).permute(2, 0, 1) / 255
        detector([picture])
        features(
            torch.nn.functional.interpolate(picture[None, :, :300, :300], 224).repeat(5, 1, 1, 1)
        )
        times.append(time.perf_counter())
    return count / (times[-1] - times[0])


if __name__ == "__main__":
    main(Bench, __doc__, ["endovis", "cholec", "speed", "studies"])
