"""An export in LLaMA-Factory's own loader. It pins older libraries than TRL does, so no extra installs it."""

import pyarrow.parquet as pq
import pytest

from rota_cli.main import main

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore")]


def test_it_loads_every_row_and_learns_the_answers_alone(release_path, tmp_path, monkeypatch):
    pytest.importorskip("llamafactory", reason="needs LLaMA-Factory, in an environment of its own")
    from llamafactory.data import get_dataset, get_template_and_fix_tokenizer
    from llamafactory.hparams import DataArguments, ModelArguments
    from transformers import CLIPImageProcessorPil, LlavaProcessor, Seq2SeqTrainingArguments

    from tests.examples.finetuning.tiny import byte_tokenizer

    out = tmp_path / "export"
    options = ["--format", "llama-factory", "--limit", "1", "--history", "2", "--mistakes", "1"]
    assert main(["export", "--release", str(release_path), "--out", str(out), *options]) == 0

    monkeypatch.setattr("datasets.config.HF_HUB_OFFLINE", True)
    tokenizer = byte_tokenizer()
    tokenizer.add_tokens(["<image>"], special_tokens=True)
    processor = LlavaProcessor(CLIPImageProcessorPil(), tokenizer, patch_size=112)
    data = DataArguments(template="llava", dataset="rota_train", dataset_dir=str(out), cutoff_len=8192)
    loaded = get_dataset(
        get_template_and_fix_tokenizer(tokenizer, data),
        ModelArguments(model_name_or_path="none", cache_dir=str(tmp_path / "cache")),
        data,
        Seq2SeqTrainingArguments(str(tmp_path / "trained"), use_cpu=True),
        "sft",
        tokenizer,
        processor,
    )["train_dataset"]

    for row, sample in zip(pq.read_table(out / "train").to_pylist(), loaded, strict=True):
        system, _, answer = (message["content"] for message in row["messages"])
        learned = [token for token in sample["labels"] if token != -100]
        assert tokenizer.decode(learned, skip_special_tokens=True).strip() == answer
        text = tokenizer.decode(sample["input_ids"])
        assert system in text and len(sample["images"]) == len(row["images"])
        assert text.count("<image>") == 4 * len(row["images"])  # 224 pixels in patches of 112
