"""The diagram of the two loops."""

import matplotlib.pyplot as plt

from fairlib.course.nested_loops import draw_nested_loops


def test_no_inner_block_reaches_into_the_outer_test_fold():
    figure, alt = draw_nested_loops(100)
    plt.close(figure)
    (ax,) = figure.axes
    places = [(text.get_text(), text.get_position()[0]) for text in ax.texts]
    validating = [x for words, x in places if words == "validate"]
    (held_out,) = (x for words, x in places if words == "test on 20")
    assert len(set(validating)) == 5
    assert max(validating) < held_out - 0.5
    assert "80 training rows" in alt
