"""Sampling, a LoRA step and a GRPO step, in turns with transformers, peft and TRL on one model in fp32.

Usage: decoder.py QUERIST_PROBE [THREADS]
"""

import json
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import peft
import torch
import transformers
import trl
from datasets import Dataset
from huggingface_hub import snapshot_download
from racing import cores, seconds

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
ROUNDS = 3
ROLLOUTS, PROMPT, REPLY = 32, 200, 32
SEQUENCES, LENGTH = 4, 256
GROUP = 8


@dataclass
class Bench:
    program: str
    threads: int
    scratch: Path
    folder: str

    def probe(self, **request: object) -> dict[str, Any]:
        path = self.scratch / "request.json"
        path.write_text(json.dumps({"threads": self.threads, "out": self.scratch, **request}, default=str))
        return dict(json.loads(subprocess.check_output([self.program, path])))

    def sample(self, model: object, prompts: list[list[int]]) -> dict[str, Any]:
        return self.probe(
            action="generate", model=model, prompts=prompts, stops=[], max_tokens=REPLY, temperature=1
        )

    def plain_model(self) -> Any:
        return transformers.AutoModelForCausalLM.from_pretrained(self.folder, dtype=torch.float32)

    def adapted_model(self) -> Any:
        """It also saves the adapter, from which Querist starts."""
        settings = peft.LoraConfig(r=16, lora_alpha=32, target_modules="all-linear", task_type="CAUSAL_LM")
        model = peft.get_peft_model(self.plain_model(), settings)
        model.save_pretrained(self.scratch / "adapter")
        return model


def race(name: str, ours: Callable[[], float], theirs: Callable[[], float]) -> None:
    """Each side gives its own seconds, without the time to load the model."""
    times = [(ours(), theirs()) for _ in range(ROUNDS)]
    own, other = (min(column) for column in zip(*times, strict=True))
    ratios = [rival / mine for mine, rival in times]
    print(
        f"{name}: {own:.2f} s against {other:.2f} s, {other / own:.2f} times as fast "
        f"({min(ratios):.2f} to {max(ratios):.2f} by turn)",
        flush=True,
    )


def random_tokens(count: int) -> list[int]:
    return random.choices(range(100, 40_000), k=count)


def race_rollouts(bench: Bench, distinct: int) -> None:
    model = bench.plain_model()
    prompts = [random_tokens(PROMPT) for _ in range(distinct)] * (ROLLOUTS // distinct)
    manner = {"do_sample": True, "top_k": 0, "min_new_tokens": REPLY, "max_new_tokens": REPLY}
    race(
        f"{ROLLOUTS} rollouts of {REPLY} tokens, after {distinct} distinct prompts of {PROMPT}",
        lambda: bench.sample(bench.folder, prompts)["seconds"][0],
        lambda: seconds(lambda: model.generate(torch.tensor(prompts), pad_token_id=0, **manner)),
    )


def race_lora(bench: Bench) -> None:
    model = bench.adapted_model()
    trained = [value for value in model.parameters() if value.requires_grad]
    optimizer = torch.optim.AdamW(trained, lr=1e-4)
    # No shared prefix and no masked token, so both sides do the same arithmetic.
    batch = torch.tensor([random_tokens(LENGTH) for _ in range(SEQUENCES)])
    groups = [[{"calls": [{"tokens": tokens} for tokens in batch.tolist()]}]]

    def their_step() -> None:
        model(batch, labels=batch, use_cache=False).loss.backward()
        torch.nn.utils.clip_grad_norm_(trained, 1)
        optimizer.step()
        optimizer.zero_grad()

    request = {"model": bench.scratch / "adapter", "groups": groups, "supervised": True, "updates": 2}
    race(
        f"a LoRA step on {SEQUENCES} sequences of {LENGTH} tokens",
        lambda: bench.probe(action="learn", **request)["seconds"][1],
        lambda: seconds(their_step),
    )


def race_grpo(bench: Bench) -> None:
    """Replies of one length and random rewards give both sides the same number of tokens to learn from."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(bench.folder)
    words = [
        word[1:]
        for word in sorted(tokenizer.vocab)
        if word[0] == "Ġ" and word[1:].isascii() and word[1:].isalpha()
    ]
    texts = [
        "".join(f" {word}" for word in random.choices(words, k=PROMPT)) for _ in range(ROLLOUTS // GROUP)
    ]
    prompts = [tokenizer(text).input_ids for text in texts for _ in range(GROUP)]
    model = bench.adapted_model()

    def our_step() -> float:
        sampled = bench.sample(bench.scratch / "adapter", prompts)
        rollouts = [
            {
                "reward": random.random(),
                "calls": [{"tokens": prompt + reply, "first": len(prompt), "drawn": drawn}],
            }
            for prompt, reply, drawn in zip(prompts, sampled["replies"], sampled["drawn"], strict=True)
        ]
        groups = [rollouts[first : first + GROUP] for first in range(0, ROLLOUTS, GROUP)]
        manner = {"standardizes": True, "importance_cap": 2, "updates": 2}
        learnt = bench.probe(action="learn", model=bench.scratch / "adapter", groups=groups, **manner)
        return float(sampled["seconds"][0] + learnt["seconds"][1])

    def their_step() -> float:
        settings = trl.GRPOConfig(
            output_dir=str(bench.scratch / "trl"),
            max_steps=1,
            num_generations=GROUP,
            per_device_train_batch_size=GROUP,
            gradient_accumulation_steps=ROLLOUTS // GROUP,
            max_completion_length=REPLY,
            generation_kwargs={"min_new_tokens": REPLY},
            # TRL's defaults would compute each layer twice, and in another precision.
            gradient_checkpointing=False,
            bf16=False,
            use_cpu=True,
            save_strategy="no",
            logging_strategy="no",
            report_to="none",
            disable_tqdm=True,
        )
        marks: list[float] = []
        clock = transformers.TrainerCallback()
        clock.on_step_begin = clock.on_step_end = lambda *_, **__: marks.append(time.perf_counter())
        trainer = trl.GRPOTrainer(
            model=model,
            args=settings,
            processing_class=tokenizer,
            train_dataset=Dataset.from_dict({"prompt": texts}),
            reward_funcs=lambda completions, **_: [random.random() for _ in completions],
            callbacks=[clock],
        )
        trainer.remove_callback(transformers.PrinterCallback)
        trainer.train()
        return marks[1] - marks[0]

    race(f"a GRPO step on {len(texts)} groups of {GROUP} such rollouts", our_step, their_step)


def main(program: str, threads: int) -> None:
    random.seed(0)
    torch.set_num_threads(threads)
    transformers.logging.disable_progress_bar()
    folder = snapshot_download(MODEL, allow_patterns=["*.json", "model.safetensors"])
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(program, threads, Path(scratch), folder)
        race_rollouts(bench, 1)
        race_rollouts(bench, ROLLOUTS)
        race_lora(bench)
        race_grpo(bench)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else cores())
