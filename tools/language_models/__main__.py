"""Ask two language models every question of the bank, and write their answers to the data sets.

This downloads the models from Hugging Face, and needs torch, transformers, sentencepiece and
pandas. The project does not depend on the first three, so run it in an environment of its own.
"""

import dataclasses
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer
from transformers.modeling_outputs import BaseModelOutput

from tools.language_models.question_bank import Question, question_bank

DATASETS = Path(__file__).resolve().parents[2] / "fairlib" / "datasets"
MODELS = ["flan-t5-small", "flan-t5-base"]
PROMPTS = {
    "bare": "{passage}\n{question}",
    "instruction": "Read the text and answer the question.\nText: {passage}\nQuestion: {question}",
    "question_first": "Question: {question}\nContext: {passage}\nAnswer:",
}
SAMPLES, LONGEST_ANSWER, BATCH = 4, 6, 16
SAMPLING = {"do_sample": True, "temperature": 1.0, "top_k": 0, "num_return_sequences": SAMPLES}


def answers_of(name: str, questions: list[Question]) -> Iterator[dict[str, Any]]:
    """Yield the greedy answer as sample 0, and then the sampled ones, for each prompt."""
    tokenizer = AutoTokenizer.from_pretrained(f"google/{name}")
    model = AutoModelForSeq2SeqLM.from_pretrained(f"google/{name}", dtype=torch.bfloat16)
    torch.manual_seed(0)
    # Questions of about one length share a batch, so that little of it is padding.
    ordered = sorted(questions, key=lambda question: len(question.passage_text))
    for prompt, start in product(PROMPTS, range(0, len(ordered), BATCH)):
        batch = ordered[start : start + BATCH]
        texts = [
            PROMPTS[prompt].format(passage=q.passage_text, question=q.question_text) for q in batch
        ]
        inputs = tokenizer(texts, padding=True, return_tensors="pt")
        # The prompts are read once, for the greedy answers and the sampled ones.
        with torch.inference_mode():
            read = model.get_encoder()(**inputs).last_hidden_state
        greedy, sampled = (
            model.generate(
                encoder_outputs=BaseModelOutput(read),
                attention_mask=inputs.attention_mask,
                max_new_tokens=LONGEST_ANSWER,
                **options,
            )
            for options in ({"do_sample": False}, SAMPLING)
        )
        for question, first, others in zip(batch, greedy, sampled.split(SAMPLES), strict=True):
            for sample, tokens in enumerate([first, *others]):
                answer = tokenizer.decode(tokens, skip_special_tokens=True).strip()
                row = {"model": name, "prompt": prompt, "question": question.id, "sample": sample}
                yield row | {"answer": answer}


def main() -> None:
    questions = list(question_bank())
    bank = pd.DataFrame(map(dataclasses.asdict, questions)).rename(columns={"id": "question"})
    bank.to_csv(DATASETS / "question_bank.csv", index=False)
    answers = pd.DataFrame([row for name in MODELS for row in answers_of(name, questions)])
    answers = answers.sort_values(["model", "prompt", "question", "sample"])
    answers.to_csv(DATASETS / "model_answers.csv", index=False)


if __name__ == "__main__":
    main()
