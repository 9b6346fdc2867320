"""Save distilgpt2's output on a padded batch, and check xent against transformers' loss and PyTorch's KL.

pip install torch transformers
python examples/language_model.py
"""

import copy
import subprocess
import tempfile
from pathlib import Path

import torch
from safetensors.torch import save_file
from transformers import AutoModelForCausalLM, AutoTokenizer

MODEL = "distilbert/distilgpt2"
TEXTS = [
    "The kettle had just boiled when the telephone rang, and by the time she came back the tea was cold.",
    "A fair coin carries one bit.",
    "He planted beans along the south wall, where the frost seldom reached.",
    "Trains to the coast leave every hour, except on Sundays, when there are only three in the whole day.",
]


def xent(*arguments):
    return float(subprocess.run(["xent", *map(str, arguments), "-q"], check=True, capture_output=True).stdout)


def with_rounded_weights(model):
    """Each row of each matrix, rounded to 255 levels."""
    rounded = copy.deepcopy(model)
    for weights in rounded.parameters():
        if weights.ndim == 2:
            step = weights.abs().amax(dim=1, keepdim=True) / 127
            weights.copy_((weights / step).round() * step)
    return rounded


def compare(folder, side, dtype):
    tokenizer = AutoTokenizer.from_pretrained(MODEL, padding_side=side, pad_token="<|endoftext|>")
    model = AutoModelForCausalLM.from_pretrained(MODEL).to(dtype).eval()
    batch = dict(tokenizer(TEXTS, padding=True, return_tensors="pt"))
    mask = batch["attention_mask"].bool()
    positions = (mask.cumsum(dim=1) - 1).clamp(min=0)
    # A token is scored only if the one before it is real too, which left padding makes a difference to.
    labels = batch["input_ids"].masked_fill(~(mask & mask.roll(1, dims=1)), -100)

    output = model(**batch, position_ids=positions, labels=labels)
    other = with_rounded_weights(model)(**batch, position_ids=positions).logits
    base_file, other_file = folder / "base.safetensors", folder / "rounded.safetensors"
    save_file({"logits": output.logits.contiguous(), **batch}, base_file)
    save_file({"logits": other.contiguous(), **batch}, other_file)

    log_p, log_q = (logits[mask].double().log_softmax(dim=-1) for logits in (output.logits, other))
    kl = torch.nn.functional.kl_div(log_q, log_p, log_target=True, reduction="batchmean").item()
    ours = torch.tensor(xent("perplexity", base_file), dtype=torch.float64).log().item()
    our_kl = xent("kl", base_file, other_file, "--true-logits", "--logits")
    figures = output.loss.item(), ours, kl, our_kl
    print(f"| {side}, {str(dtype).removeprefix('torch.')} | {' | '.join(f'{each:.7f}' for each in figures)} |")
    return abs(ours - output.loss.item()) < 1e-5 and abs(our_kl - kl) < 1e-5


if __name__ == "__main__":
    print("| Padding, type | transformers' loss | xent | PyTorch's KL | xent |\n|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch, torch.no_grad():
        runs = [(side, dtype) for dtype in (torch.float32, torch.bfloat16) for side in ("right", "left")]
        agreements = [compare(Path(scratch), *run) for run in runs]
    raise SystemExit(0 if all(agreements) else "They differ by more than 1e-5.")
