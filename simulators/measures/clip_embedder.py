"""Embeds text and images with CLIP, for `--embedder 'exec:python3 clip_embedder.py [MODEL]'`.

It needs torch, transformers and pillow. MODEL is a folder or a name on Hugging Face.
"""

import base64
import io
import json
import sys

import torch
from PIL import Image
from transformers import CLIPModel, CLIPProcessor


class Clip:
    def __init__(self, name: str) -> None:
        self.model = CLIPModel.from_pretrained(name).eval()
        self.processor = CLIPProcessor.from_pretrained(name)

    def of_text(self, text: str) -> torch.Tensor:
        """CLIP reads 77 tokens, so a description is embedded in windows, which count by their length."""
        tokenizer = self.processor.tokenizer
        ids = tokenizer(text, add_special_tokens=False, split_special_tokens=True, verbose=False)["input_ids"]
        width = self.model.config.text_config.max_position_embeddings - 2
        total = torch.zeros(self.model.config.projection_dim)
        for start in range(0, len(ids), width):
            window = ids[start : start + width]
            framed = torch.tensor([[tokenizer.bos_token_id, *window, tokenizer.eos_token_id]])
            vector = self.model.text_projection(self.model.text_model(framed).pooler_output)[0]
            total += len(window) * vector / vector.norm()
        return total

    def of_image(self, image: str) -> torch.Tensor:
        picture = Image.open(io.BytesIO(base64.b64decode(image))).convert("RGB")
        pixels = self.processor(images=picture, return_tensors="pt")["pixel_values"]
        return self.model.visual_projection(self.model.vision_model(pixels).pooler_output)[0]


def main(name: str = "openai/clip-vit-base-patch32") -> None:
    clip = Clip(name)
    for line in sys.stdin:
        request = json.loads(line)
        try:
            with torch.inference_mode():
                vector = (
                    clip.of_text(request["text"]) if "text" in request else clip.of_image(request["image"])
                )
            reply = {"embedding": vector.tolist()}
        except (OSError, ValueError) as error:
            reply = {"error": str(error)}
        print(json.dumps({"id": request["id"], **reply}), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
