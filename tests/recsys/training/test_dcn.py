from math import log

import numpy as np
import pytest

from recsys.settings import load_settings
from recsys.training.ranker.dcn import Dcn, listwise_loss


@pytest.mark.parametrize(
    ("logits", "gains", "mask", "expected"),
    [
        ([[0, 0, 0, 0]], [[1, 0, 0, 0]], [[1, 1, 1, 1]], log(4)),
        ([[log(2), 0, 0]], [[1, 1, 0]], [[1, 1, 1]], (log(2) + log(4)) / 2),
        ([[0, 0, 50]], [[1, 0, 1]], [[1, 1, 0]], log(2)),
        ([[0, 0], [0, log(3)]], [[1, 1], [1, 0]], [[1, 1], [1, 1]], (log(2) + log(4)) / 2),
        ([[0, 0], [3, 1]], [[1, 0], [1, 1]], [[1, 1], [0, 0]], log(2)),
    ],
    ids=["uniform", "positives share", "padding ignored", "lists weigh the same", "empty list ignored"],
)
def test_listwise_loss(logits, gains, mask, expected):
    loss = listwise_loss(np.float32(logits), np.float32(gains), np.array(mask, bool))
    assert float(loss) == pytest.approx(expected, abs=1e-6)


def test_the_classic_network_has_the_published_size():
    network = Dcn(load_settings("classic", None, {}).ranker, [3] * 9)
    assert network(np.zeros((2, 22), np.float32), np.zeros((2, 9), np.int32)).shape == (2,)
    assert sum(layer.count_params() for layer in network.crosses) == 83_166
    assert network.logit.kernel.shape == (198, 1)
