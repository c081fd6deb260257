"""The paper's data: the six UCI tables, the ETH-80 images and their features, and small examples.

Banking77 is a set of short texts, which the paper does not use.
"""

from llp.datasets.bag_of_features import BagOfFeatures, VocabularyTree
from llp.datasets.banking77 import load_banking77
from llp.datasets.eth80 import eth80_index, load_eth80
from llp.datasets.synthetic import hide_labels, make_toy, make_waveform
from llp.datasets.uci import UCI_TABLES, load_uci

__all__ = [
    "UCI_TABLES",
    "BagOfFeatures",
    "VocabularyTree",
    "eth80_index",
    "hide_labels",
    "load_banking77",
    "load_eth80",
    "load_uci",
    "make_toy",
    "make_waveform",
]
