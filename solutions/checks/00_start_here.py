"""Checks for lesson 00."""

from typing import Any

import numpy as np

from fairlib.course.exercises import Function, Mistake


def label_pairs(rng: np.random.Generator) -> list[dict[str, Any]]:
    cases = []
    for size, classes in [(4, 2), (7, 2), (30, 5)]:
        truth = rng.integers(0, classes, size)
        wrong = rng.permutation(size) < rng.integers(1, (size + 1) // 2)
        other = (truth + classes // 2) % classes  # with many classes, never the next label
        cases.append({"truth": truth, "predicted": np.where(wrong, other, truth)})
    return cases


EXERCISES = [
    Function(
        "warm_up_accuracy",
        title="Accuracy",
        stars=1,
        name="accuracy",
        inputs=label_pairs,
        reference=lambda truth, predicted: np.mean(truth == predicted),
        mistakes=[
            Mistake(
                "count-not-share",
                lambda truth, predicted: np.sum(truth == predicted),
                "That is the number of right predictions. Divide it by the number of rows.",
            ),
            Mistake(
                "error-rate",
                lambda truth, predicted: np.mean(truth != predicted),
                "That is the share of wrong predictions. Count the right ones.",
            ),
            Mistake(
                "labels-subtracted",
                lambda truth, predicted: 1 - np.mean(np.abs(truth - predicted)),
                "Subtracting labels works only for 0 and 1. Ask whether they are equal.",
            ),
            Mistake(
                "percentage",
                lambda truth, predicted: 100 * np.mean(truth == predicted),
                "That is a percentage. Return a fraction between 0 and 1.",
            ),
        ],
        hints=[
            "`truth == predicted` compares the two arrays row by row.",
            "`True` counts as 1 and `False` as 0. What is the mean of such an array?",
        ],
        explanation="Accuracy is a mean of ones and zeros, so it varies from sample to sample.",
    ),
]
