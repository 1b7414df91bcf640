"""Downloads a small Llama-style chat model or a BERT embedder, and writes it as GGUF for llama-server.

Usage: make_gguf.py MODEL OUTPUT. conda-forge's llama.cpp ships no converter.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray


def read_json(model: str, name: str) -> Any:
    return json.loads(Path(hf_hub_download(model, name)).read_text(encoding="utf-8"))


def read_weights(model: str) -> Iterator[tuple[str, NDArray[np.float32]]]:
    data = Path(hf_hub_download(model, "model.safetensors")).read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    for name, entry in json.loads(data[8:start]).items():
        if name == "__metadata__":
            continue
        begin, end = entry["data_offsets"]
        raw = data[start + begin : start + end]
        if entry["dtype"] == "BF16":
            raw = (np.frombuffer(raw, dtype="<u2").astype("<u4") << 16).tobytes()
        elif entry["dtype"] != "F32":
            continue
        yield name, np.frombuffer(raw, dtype="<f4").reshape(entry["shape"])


def add_shape(writer: Any, config: dict[str, Any]) -> None:
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])


def add_bert(writer: Any, model: str, config: dict[str, Any]) -> None:
    writer.add_layer_norm_eps(config["layer_norm_eps"])
    writer.add_causal_attention(False)
    writer.add_pooling_type(gguf.PoolingType.MEAN)
    writer.add_token_type_count(config["type_vocab_size"])
    vocabulary = read_json(model, "tokenizer.json")["model"]["vocab"]
    # llama.cpp marks the start of a word, where BERT marks its later pieces.
    tokens = [
        token if token.startswith("[") and token != "[" else ("\u2581" + token).replace("\u2581##", "")
        for token in sorted(vocabulary, key=vocabulary.get)
    ]
    writer.add_tokenizer_model("bert")
    writer.add_token_list(tokens)


def add_llama(writer: Any, model: str, config: dict[str, Any]) -> None:
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    tokenizer = read_json(model, "tokenizer.json")
    vocabulary, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens]
    )
    writer.add_token_merges([merge if isinstance(merge, str) else " ".join(merge) for merge in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(read_json(model, "tokenizer_config.json")["chat_template"])


def main(model: str, output: str) -> None:
    config = read_json(model, "config.json")
    part = Path(output + ".part")
    is_bert = config["model_type"] == "bert"
    writer = gguf.GGUFWriter(part, config["model_type"])
    add_shape(writer, config)
    (add_bert if is_bert else add_llama)(writer, model, config)
    family = gguf.MODEL_ARCH.BERT if is_bert else gguf.MODEL_ARCH.LLAMA
    names = gguf.get_tensor_name_map(family, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config.get("num_key_value_heads")}
    for name, weights in read_weights(model):
        if name.startswith("pooler."):
            continue
        if count := heads.get(name.split(".")[-2]):
            # llama.cpp rotates neighbouring pairs, where Transformers rotates halves.
            weights = weights.reshape(count, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
        writer.add_tensor(names.get_name(name, try_suffixes=(".weight", ".bias")), weights)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    part.rename(output)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2])
