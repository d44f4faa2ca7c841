#!/usr/bin/env python3
"""Saves what bench/quantize.py needs of one model: `quantize_models.py NAME FOLDER`.

FOLDER gets model.pt2, the examples in calibration/, other examples with the float model's results in test.npz, and the
model as each peer quantises it. The photographs are those in scikit-image and scikit-learn, and the texts are licences.
Needs: pip install torch torchvision timm transformers scikit-image scikit-learn onnx onnxscript onnxruntime gguf
"""

import copy
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import deploy_models
import numpy
import torch

Examples = list[tuple[torch.Tensor, ...]]
LICENCES = Path("/usr/share/common-licenses")
LANGUAGE_MODEL, MOST_TOKENS = "HuggingFaceTB/SmolLM2-135M-Instruct", 256


def crops(photographs: list[Any], count: int) -> Examples:
    from torchvision.transforms import v2

    steps = [v2.ToImage(), v2.RandomResizedCrop(224, (0.3, 1)), v2.ToDtype(torch.float32, scale=True)]
    crop = v2.Compose([*steps, v2.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))])
    return [(crop(photograph)[None].contiguous(),) for photograph in photographs for _ in range(count)]


def resnet18() -> tuple[torch.nn.Module, Examples, Examples]:
    from skimage import data
    from sklearn.datasets import load_sample_image

    seen = [data.astronaut(), data.coffee(), data.rocket(), load_sample_image("flower.jpg")]
    others = [data.chelsea(), data.stereo_motorcycle()[0], data.hubble_deep_field(), data.immunohistochemistry()]
    return deploy_models.resnet18()[0], crops(seen, 6), crops([*others, load_sample_image("china.jpg")], 8)


def text_of(licence: str) -> str:
    return " ".join((LICENCES / licence).read_text(encoding="utf-8").split())


def minilm() -> tuple[torch.nn.Module, Examples, Examples]:
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained("sentence-transformers/all-MiniLM-L6-v2")

    def sentences(licence: str, count: int) -> Examples:
        texts = [each for each in re.split(r"(?<=\.) ", text_of(licence)) if len(each) > 40][:count]
        tokens = tokenizer(texts, padding="max_length", truncation=True, max_length=32, return_tensors="pt")
        return [
            (ids[None].clone(), mask[None].clone())
            for ids, mask in zip(tokens["input_ids"], tokens["attention_mask"], strict=True)
        ]

    return deploy_models.minilm()[0], sentences("Apache-2.0", 24), sentences("GPL-3", 40)


def save_examples(folder: Path, calibration: Examples, test: Examples, expected: torch.Tensor) -> None:
    (folder / "calibration").mkdir(exist_ok=True)
    for number, inputs in enumerate(calibration):
        numpy.savez(folder / "calibration" / f"{number}.npz", *inputs)
    for index, tensor in enumerate(test[0]):
        numpy.save(folder / f"input{index}.npy", tensor)
    numpy.savez(folder / "test.npz", *map(torch.stack, zip(*test, strict=True)), expected=expected)


def onnx_graphs(program: Any, inputs: tuple[torch.Tensor, ...], is_transformer: bool) -> Iterator[tuple[str, Any]]:
    """Opset 23 has an operator for attention. ONNX Runtime's optimiser for transformers takes only the older one."""
    import onnx
    from onnxruntime.transformers.optimizer import optimize_model

    for opset in (20, 23) if is_transformer else (20,):
        graph = torch.onnx.export(program, inputs, opset_version=opset, verbose=False).model_proto
        del graph.graph.value_info[:]
        yield f"opset {opset}", graph
        if is_transformer and opset == 20:
            fused = optimize_model(copy.deepcopy(graph), "bert", opt_level=0).model
            fused.opset_import.append(onnx.helper.make_opsetid("com.microsoft", 1))
            yield f"opset {opset}, fused", fused


def quantize_for_onnx_runtime(program: Any, folder: Path, calibration: Examples) -> None:
    """Writes each variant that may be its fastest. Without reduce_range, its kernels for AVX2 can saturate."""
    import onnx
    from onnxruntime import quantization

    class Reader(quantization.CalibrationDataReader):  # type: ignore[misc]
        def __init__(self, name: str) -> None:
            self.feeds = ({name: image.numpy()} for (image,) in calibration)

        def get_next(self) -> Any:
            return next(self.feeds, None)

    is_transformer, source = len(calibration[0]) > 1, folder / "float.model"
    for name, graph in onnx_graphs(program, calibration[0], is_transformer):
        onnx.save(graph, source, "protobuf")
        for suffix in ("", ", reduce_range"):
            options: dict[str, Any] = {"per_channel": True, "reduce_range": bool(suffix)}
            if is_transformer:
                # By default it would also turn the operator for attention into an invalid one.
                options["op_types_to_quantize"] = ["MatMul", "Gather"]
                options["extra_options"] = {"DefaultTensorType": onnx.TensorProto.FLOAT}
                quantization.quantize_dynamic(source, folder / f"dynamic, {name}{suffix}.onnx", **options)
                continue
            options["activation_type"] = quantization.QuantType.QUInt8
            for form in quantization.QuantFormat:
                result, reader = folder / f"static {form.name}{suffix}.onnx", Reader(graph.graph.input[0].name)
                quantization.quantize_static(source, result, reader, form, **options)


def save_encoder(folder: Path, model: torch.nn.Module, calibration: Examples, test: Examples) -> None:
    """The last output is the one that is compared."""
    program = torch.export.export(model.eval(), calibration[0])
    module = program.module()
    results = [module(*inputs) for inputs in test]
    save_examples(
        folder, calibration, test, torch.stack([each[-1] if isinstance(each, tuple) else each for each in results])
    )
    quantize_for_onnx_runtime(program, folder, calibration)
    torch.export.save(program, folder / "model.pt2")


def save_gguf(model: Any, file: Path) -> None:
    """Writes Q8_0 without a tokenizer, which llama-bench does not use."""
    import gguf

    config, writer = model.config, gguf.GGUFWriter(file, "llama")
    writer.add_block_count(config.num_hidden_layers)
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_rope_freq_base(config.rope_parameters["rope_theta"])
    writer.add_vocab_size(config.vocab_size)
    writer.add_tokenizer_model("none")
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    for name, tensor in model.named_parameters():
        # llama.cpp rotates neighbouring channels, and transformers the halves of a head.
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            tensor = tensor.unflatten(0, (-1, 2, config.head_dim // 2)).transpose(1, 2).flatten(0, 2)
        kind = gguf.GGMLQuantizationType.Q8_0 if tensor.dim() == 2 else gguf.GGMLQuantizationType.F32
        writer.add_tensor(
            names.get_name(name, [".weight"]), gguf.quantize(tensor.detach().numpy(), kind), raw_dtype=kind
        )
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def save_language_model(folder: Path) -> None:
    """One call takes one token and its position. The expected result is the float model's top token."""
    import transformers
    from transformers.integrations.executorch import TorchExportableModuleWithStaticCache

    model = transformers.AutoModelForCausalLM.from_pretrained(LANGUAGE_MODEL, dtype=torch.float32).eval()
    tokenizer = transformers.AutoTokenizer.from_pretrained(LANGUAGE_MODEL)
    seen, texts = (
        tokenizer(text_of(each)[:8000], return_tensors="pt")["input_ids"][0] for each in ("Apache-2.0", "GPL-3")
    )
    texts = texts[: 4 * MOST_TOKENS].view(4, MOST_TOKENS)

    def calls(tokens: torch.Tensor) -> Examples:
        return [(token.view(1, 1).clone(), torch.tensor([position])) for position, token in enumerate(tokens)]

    expected = torch.cat([model(text[None]).logits[0].argmax(1) for text in texts])
    save_examples(folder, calls(seen[100:132]), [call for text in texts for call in calls(text)], expected)
    save_gguf(model, folder / "Q8_0.gguf")
    model.generation_config.update(use_cache=True, cache_implementation="static")
    step = TorchExportableModuleWithStaticCache(model, batch_size=1, max_cache_len=MOST_TOKENS)
    example = dict(zip(("input_ids", "cache_position"), calls(seen)[0], strict=True))
    torch.export.save(torch.export.export(step, (), example), folder / "model.pt2")


def main() -> None:
    name, folder = sys.argv[1], Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(0)
    with torch.no_grad():
        if name == "smollm2":
            save_language_model(folder)
        else:
            save_encoder(folder, *{"resnet18": resnet18, "minilm": minilm}[name]())


if __name__ == "__main__":
    main()
