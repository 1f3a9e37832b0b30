"""A random model of SmolVLM's kind, with a token for each byte. It needs no download."""

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import (
    Idefics3Config,
    Idefics3ForConditionalGeneration,
    Idefics3ImageProcessorPil,
    Idefics3Processor,
    PreTrainedTokenizerFast,
)

END = "<end_of_utterance>"
_TEMPLATE = (
    "{% for message in messages %}{{ message.role }}:"
    "{% for part in message.content %}{{ part.text if part.type == 'text' else '<image>' }}{% endfor %}"
    + END
    + "{% endfor %}{% if add_generation_prompt %}assistant:{% endif %}"
)


def byte_tokenizer():
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    core = Tokenizer(models.BPE({letter: index for index, letter in enumerate(alphabet)}, []))
    core.pre_tokenizer, core.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    return PreTrainedTokenizerFast(tokenizer_object=core, eos_token=END, pad_token="<pad>")


def save_tiny_model(folder):
    tokenizer = byte_tokenizer()
    pictures = Idefics3ImageProcessorPil(
        do_image_splitting=False, do_resize=False, max_image_size={"longest_edge": 64}
    )
    processor = Idefics3Processor(pictures, tokenizer, image_seq_len=1, chat_template=_TEMPLATE)
    small = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 1}
    ids = {
        "bos_token_id": None,
        "eos_token_id": tokenizer.eos_token_id,
        "pad_token_id": tokenizer.pad_token_id,
    }
    config = Idefics3Config(
        vision_config=small | {"num_hidden_layers": 1, "image_size": 64, "patch_size": 16},
        text_config=small
        | ids
        | {"model_type": "llama", "num_hidden_layers": 2, "vocab_size": len(tokenizer)},
        scale_factor=4,
        image_token_id=processor.image_token_id,
        pad_token_id=tokenizer.pad_token_id,
    )
    torch.manual_seed(0)
    Idefics3ForConditionalGeneration(config).save_pretrained(folder)
    processor.save_pretrained(folder)
    return folder
