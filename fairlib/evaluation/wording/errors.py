"""How errors and tests are computed on splits. What is not from a paper is called our own."""

from fairlib.folds import Folds

WIDENED = (
    "Where the repeats showed a larger standard error, as they do for unstable learners, we used "
    "that one. This widening is fairlib's own rule, chosen by simulation, and no part of the "
    "published test."
)
T_INTERVALS = "Intervals are t intervals with these errors."


def corrected_test(n_splits: int, ratio: float, k_fold: bool) -> str:
    sources = "Nadeau and Bengio, 2003" + "; Bouckaert and Frank, 2004" * k_fold
    return (
        f"Gaps were tested with the corrected t-test ({sources}), which allows for the overlap "
        f"between splits by multiplying the variance of the {n_splits} paired differences by "
        f"1/{n_splits} + {ratio:.3g}, the second term being the ratio of test to training rows."
    )


def stretched_intervals(bounded: bool) -> str:
    """For one model's score: a `bounded` metric has two ends, and any other here is a loss."""
    wider = "a Wilson interval (Wilson, 1927)" if bounded else "the interval on the log scale"
    return f"The interval of a model's own score is stretched to take in {wider}."


def errors_on_folds(folds: Folds, widened: bool, bounded: bool) -> list[str]:
    if folds.design == "forward blocks":
        return [
            f"Gaps were tested with a plain paired t-test over the {len(folds)} blocks, which "
            "takes them to be independent and is therefore approximate.",
            T_INTERVALS,
        ]
    sentences = [corrected_test(len(folds), folds.test_train_ratio, folds.design == "k-fold")]
    if folds.grouped:
        sentences.append("It was derived for independent rows, and is approximate for groups.")
    if widened:
        sentences.append(WIDENED)
    if folds.stratified:
        sentences.append(
            "Stratifying hides the sampling variance of the class shares, so fairlib adds it to "
            "the error of each score, and to that of a gap if it adds 2% or more."
        )
    return [*sentences, T_INTERVALS, *[stretched_intervals(True)] * (widened and bounded)]
