"""Checkpoints for the tests, made or read by transformers, and the probe that opens our decoder."""

import importlib.util
import json
import os
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import torch
import transformers
from conftest import QUERIST
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CHATML = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
PROJECTIONS = "q_proj k_proj v_proj o_proj gate_proj up_proj down_proj".split()
LLAMA3_ROPE = {
    "rope_type": "llama3",
    "rope_theta": 5e5,
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 64,
}
FAMILIES = {
    "llama": (transformers.LlamaConfig, {"tie_word_embeddings": True}),
    "llama3": (
        transformers.LlamaConfig,
        {"rope_parameters": LLAMA3_ROPE, "attention_bias": True, "mlp_bias": True},
    ),
    "qwen2": (transformers.Qwen2Config, {"tie_word_embeddings": True}),
    "qwen3": (transformers.Qwen3Config, {"head_dim": 24}),
}

torch.set_num_threads(1)
transformers.logging.disable_progress_bar()


def probe(action, **request):
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        json.dump({"action": action, **request}, file, default=str)
        file.flush()
        done = subprocess.run([QUERIST.with_name("querist_probe"), file.name], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def downloaded(model, files, revision=None):
    """The folder of these files. They are fetched one by one, since not every mirror can list a commit."""
    (folder,) = {Path(hf_hub_download(model, file, revision=revision)).parent for file in files}
    return folder


@cache
def smol():
    names = ["config", "generation_config", "special_tokens_map", "tokenizer", "tokenizer_config"]
    return downloaded(SMOL, [*(f"{name}.json" for name in names), "model.safetensors"])


def hub_variables():
    return {
        name: value
        for name, value in os.environ.items()
        if name.startswith(("HF_", "SSL_")) or name.lower().endswith("_proxy")
    }


def published_template(name):
    """As the model's makers wrote it."""
    return (
        Path(importlib.util.find_spec("trl").origin).parent / "chat_templates" / f"{name}.jinja"
    ).read_text()


def small_tokenizer(texts, special=CHATML, template="qwen2_5"):
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    tokenizer.train_from_iterator(
        texts,
        trainers.BpeTrainer(
            vocab_size=800, initial_alphabet=alphabet, special_tokens=special, show_progress=False
        ),
    )
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer,
        bos_token=special[0],
        eos_token=special[-1],
        pad_token=special[-1],
        chat_template=published_template(template),
    )


def new_model(family, tokenizer, **settings):
    torch.manual_seed(0)
    kind, own = FAMILIES[family]
    sizes = {
        "hidden_size": 48,
        "intermediate_size": 80,
        "num_hidden_layers": 2,
        "num_attention_heads": 4,
        "num_key_value_heads": 2,
        "max_position_embeddings": 4096,
    }
    config = kind(
        vocab_size=len(tokenizer) + 3, eos_token_id=tokenizer.eos_token_id, **(sizes | own | settings)
    )
    return transformers.AutoModelForCausalLM.from_config(config)


def random_checkpoint(folder, family="qwen2", **settings):
    """In shards. Norms and biases are random too, since ones and zeros would hide a mistake."""
    tokenizer = small_tokenizer(
        ["The user's request: how long does it keep in the fridge, or in the freezer?"]
    )
    model = new_model(family, tokenizer, **settings)
    for parameter in model.parameters():
        parameter.data += 0.2 * torch.randn_like(parameter)
    model.save_pretrained(folder, max_shard_size="100KB")
    tokenizer.save_pretrained(folder)
    return folder


def load(folder, dtype=torch.float32):
    return transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=dtype)


def with_random_adapter(model, folder, **settings):
    import peft

    torch.manual_seed(1)
    config = peft.LoraConfig(**({"r": 4, "lora_alpha": 6, "target_modules": PROJECTIONS} | settings))
    adapted = peft.get_peft_model(model, config)
    for name, parameter in adapted.named_parameters():
        if "lora_B" in name:
            parameter.data.normal_(0, 0.05)
    adapted.save_pretrained(folder)
    return adapted
