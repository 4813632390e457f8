"""Write a model from the hub as GGUF files for llama.cpp.

SmolLM2: to_gguf.py HUB_NAME OUT.gguf
SmolVLM: to_gguf.py HUB_NAME OUT.gguf VISION.gguf
"""

import json
import math
import sys
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import snapshot_download
from safetensors import deserialize

QUANTIZED = gguf.GGMLQuantizationType.Q8_0
VISION_PARTS = ("model.vision_model.", "model.connector.")


def read_json(folder, name):
    return json.loads((folder / name).read_bytes())


def read_weights(folder):
    for name, stored in sorted(deserialize((folder / "model.safetensors").read_bytes())):
        if stored["dtype"] != "BF16":
            sys.exit(f"{name} is {stored['dtype']}, and only BF16 is converted")
        raw = np.frombuffer(stored["data"], np.uint8)
        yield name, gguf.dequantize(raw, gguf.GGMLQuantizationType.BF16).reshape(stored["shape"])


def add_tensor(writer, name, weights):
    if weights.ndim == 2 and "position" not in name:
        writer.add_tensor(name, gguf.quantize(weights, QUANTIZED), raw_dtype=QUANTIZED)
    else:
        writer.add_tensor(name, weights)


def save(writer):
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def describe(writer, config):
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def add_vocabulary(writer, folder):
    tokenizer = read_json(folder, "tokenizer.json")
    control = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    numbers = tokenizer["model"]["vocab"] | control
    tokens = sorted(numbers, key=numbers.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in control else gguf.TokenType.NORMAL for token in tokens])
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)
    writer.add_add_bos_token(False)


def interleaved(weights, heads):
    """The hub keeps the two halves of each head's rotary pairs apart, and llama.cpp side by side."""
    rows = np.arange(len(weights)).reshape(heads, 2, -1).transpose(0, 2, 1)
    return weights[rows.ravel()]


def write_language(folder, output):
    whole = read_json(folder, "config.json")
    config = whole.get("text_config", whole)
    writer = gguf.GGUFWriter(output, "llama")
    describe(writer, config)
    add_vocabulary(writer, folder)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, weights in read_weights(folder):
        if name.startswith(VISION_PARTS):
            continue
        if ".q_proj." in name:
            weights = interleaved(weights, config["num_attention_heads"])
        elif ".k_proj." in name:
            weights = interleaved(weights, config["num_key_value_heads"])
        add_tensor(writer, names.get_name(name.replace("text_model.", ""), try_suffixes=[".weight"]), weights)
    save(writer)


def every_other_position(weights):
    """The places of a square grid of patches, for a picture of half the side."""
    side = math.isqrt(len(weights))
    grid = weights.reshape(side, side, -1)
    return grid[::2, ::2].reshape(len(weights) // 4, -1)


def write_vision(folder, output):
    whole = read_json(folder, "config.json")
    config = whole["vision_config"]
    preparation = read_json(folder, "preprocessor_config.json")
    layers = config.get("num_hidden_layers", 12)
    writer = gguf.GGUFWriter(output, "clip")
    writer.add_clip_has_vision_encoder(True)
    writer.add_clip_projector_type(gguf.VisionProjectorType.IDEFICS3)
    writer.add_vision_projector_scale_factor(whole["scale_factor"])
    writer.add_vision_projection_dim(whole["text_config"]["hidden_size"])
    # One tile of half the usual side, which is many times quicker than the model's own 16 tiles.
    side = config["image_size"] // 2
    writer.add_vision_image_size(side)
    writer.add_vision_preproc_image_size(side)
    writer.add_vision_patch_size(config["patch_size"])
    writer.add_vision_block_count(layers)
    writer.add_vision_embedding_length(config["hidden_size"])
    writer.add_vision_feed_forward_length(config.get("intermediate_size", 3072))
    writer.add_vision_head_count(config["num_attention_heads"])
    writer.add_vision_attention_layernorm_eps(config.get("layer_norm_eps", 1e-6))
    writer.add_vision_use_gelu(True)
    writer.add_vision_image_mean(preparation["image_mean"])
    writer.add_vision_image_std(preparation["image_std"])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.MMPROJ, layers)
    for name, weights in read_weights(folder):
        if not name.startswith(VISION_PARTS):
            continue
        if "position_embedding" in name:
            weights = every_other_position(weights)
        add_tensor(writer, names.get_name(name, try_suffixes=[".weight", ".bias"]), weights)
    save(writer)


def main(model, output, vision_output=None):
    folder = Path(snapshot_download(model, allow_patterns=["*.json", "model.safetensors"]))
    write_language(folder, output)
    if vision_output:
        write_vision(folder, vision_output)


if __name__ == "__main__":
    main(*sys.argv[1:])
