"""SAM 2.1, which outlines whatever lies under a few points."""

import numpy as np
import torch
from transformers import Sam2Config, Sam2Model

from surgvision.arrays import Array, Image
from surgvision.device import best_device, mixed_precision
from surgvision.dino import imagenet_input
from surgvision.formats.frames import resize
from surgvision.pretrained import fetching

SAM = "facebook/sam2.1-hiera-tiny"
SIDE = 768  # it was trained at 1024, which takes over twice as long
Embedding = list[torch.Tensor]


class Sam:
    def __init__(self) -> None:
        with fetching(SAM):
            config = Sam2Config.from_dict(
                Sam2Config.get_config_dict(SAM)[0] | {"model_type": "sam2"}
            )
            config.prompt_encoder_config.image_size = SIDE
            config.vision_config.backbone_feature_sizes = [
                [SIDE // step] * 2 for step in (4, 8, 16)
            ]
            self._network = Sam2Model.from_pretrained(SAM, config=config).to(best_device())

    def embed(self, image: Image) -> Embedding:
        with torch.inference_mode(), mixed_precision():
            return self._network.get_image_embeddings(imagenet_input(resize(image, (SIDE, SIDE))))

    def outline(
        self, embedding: Embedding, points: Array, are_on: Array | None = None
    ) -> tuple[Array, Array]:
        """Three square maps of logits, and SAM's trust in each. `points` is (n, 2), from 0 to 1.

        `are_on` is False for a point that lies beside the thing to outline.
        """
        labels = np.ones(len(points)) if are_on is None else are_on
        places = torch.tensor(points * SIDE, dtype=torch.float32, device=best_device())
        kinds = torch.tensor(labels, dtype=torch.int64, device=best_device())
        with torch.inference_mode(), mixed_precision():
            found = self._network(
                image_embeddings=embedding,
                input_points=places[None, None],
                input_labels=kinds[None, None],
            )
        logits, trust = found.pred_masks[0, 0], found.iou_scores[0, 0]
        return logits.float().cpu().numpy(), trust.float().cpu().numpy()
