"""Run `edit --name-with` against llama.cpp. Usage: llm.py LLAMA_SERVER WORK_FOLDER.

The model is too small to write good titles. This shows that real replies are taken and saved.
"""

import json
import socket
import subprocess
import sys
import time
from pathlib import Path
from urllib.request import urlopen

import gguf
import numpy as np
from huggingface_hub import hf_hub_download
from safetensors import deserialize

import dskclust as dc

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TROUBLES = ["I cannot log in", "The heater is not working", "My refund was never received"]
ENDINGS = ["", " today", " since Monday", ", please help", " on my laptop", " again"]


def read_json(name):
    return json.loads(Path(hf_hub_download(MODEL, name)).read_text())


def read_weights():
    for name, tensor in deserialize(Path(hf_hub_download(MODEL, "model.safetensors")).read_bytes()):
        # A bfloat16 is the upper half of a float32. Reading it so spares the import of torch.
        bits = np.frombuffer(tensor["data"], np.uint16).astype(np.uint32) << 16
        yield name, bits.view(np.float32).reshape(tensor["shape"])


def convert(path):
    """Write the model as GGUF, since conda-forge's llama.cpp comes without its converter."""
    config, writer = read_json("config.json"), gguf.GGUFWriter(path, "llama")
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config.get("rope_parameters", config)["rope_theta"])
    add_tokenizer(writer, config)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in read_weights():
        weights, new_name = tensor, names.get_name(name, [".weight"])
        if n := heads.get(name.split(".")[-2]):
            # llama.cpp rotates adjacent pairs of a head's dimensions, not its two halves.
            weights = weights.reshape(n, 2, -1, weights.shape[1]).swapaxes(1, 2)
            weights = weights.reshape(tensor.shape)
        kind = gguf.GGMLQuantizationType["Q8_0" if weights.ndim == 2 else "F32"]
        writer.add_tensor(new_name, gguf.quantize(weights, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def add_tokenizer(writer, config):
    tokenizer = read_json("tokenizer.json")
    ids, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    tokens = sorted(ids, key=ids.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType["CONTROL" if t in special else "NORMAL"] for t in tokens]
    )
    writer.add_token_merges([each if isinstance(each, str) else " ".join(each) for each in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_chat_template(read_json("tokenizer_config.json")["chat_template"])


def wait_for(server, address):
    deadline = time.monotonic() + 30
    while server.poll() is None and time.monotonic() < deadline:
        try:
            return urlopen(f"{address}/health", timeout=5).close()
        except OSError:
            time.sleep(0.2)
    raise SystemExit("llama-server did not start.")


def check(address, folder):
    texts = [trouble + ending for trouble in TROUBLES for ending in ENDINGS]
    dc.cluster(texts, n_clusters=3).rename({0: "Mine"}).save(folder)
    command = [sys.executable, "-m", "dskclust", "edit", folder, "-o", folder, "--overwrite"]
    command += ["--name-with", MODEL, "--api-base", f"{address}/v1"]
    subprocess.run(command, check=True, timeout=120)
    named = dc.load(folder)
    print(named.clusters[["name", "description"]].to_string())
    assert named.clusters["name"][0] == "Mine"
    assert named.clusters["description"][1:].all()


def main(program, work):
    convert(work / "model.gguf")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = (
        f"--host 127.0.0.1 --port {port} --ctx-size 4096 --threads 1 --temp 0 --log-verbosity 1"
    )
    with subprocess.Popen([program, "--model", work / "model.gguf", *options.split()]) as server:
        try:
            wait_for(server, f"http://127.0.0.1:{port}")
            check(f"http://127.0.0.1:{port}", work / "out")
        finally:
            server.terminate()


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
