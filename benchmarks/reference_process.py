"""The far end of `reference`: run with a repository and a revision, without Lookalike installed."""

import pickle
import sys
from functools import cache
from typing import Any

import torch
from transformers import AutoModel, AutoTokenizer


def main(repository: str, revision: str) -> None:
    answers, sys.stdout = sys.stdout.buffer, sys.stderr  # A library's print must not get in.
    torch.set_num_threads(1)
    model = AutoModel.from_pretrained(repository, revision=revision)
    tokenizer = cache(lambda: AutoTokenizer.from_pretrained(repository, revision=revision))

    def see(pixels: Any) -> Any:
        batch = torch.from_numpy(pixels).permute(2, 0, 1)[None]
        if hasattr(model, "vision_model"):
            return model.vision_model(batch).pooler_output.numpy()
        return model(batch).last_hidden_state[0].numpy()

    def read(words: str) -> Any:
        ids = tokenizer()(words, padding="max_length", truncation=True, max_length=64).input_ids
        return ids, model.text_model(torch.tensor([ids])).pooler_output.numpy()

    with torch.inference_mode():
        while True:
            try:
                question = pickle.load(sys.stdin.buffer)
            except EOFError:
                return
            pickle.dump(read(question) if isinstance(question, str) else see(question), answers)
            answers.flush()


if __name__ == "__main__":
    main(*sys.argv[1:])
