"""HARTE, a hierarchical multi-label classifier for Chinese financial risk news.

    from harte_core import Classifier

    model = Classifier.load()
    model.classify(["某公司公告，未能按期兑付债券本息。"])[0].labels

Training is in `harte_core.training`, which imports torch. Nothing here does unless a GPU serves.
"""

import lazy_loader

# __init__.pyi lists the names. Each is imported at first use, so that a command that needs no model
# starts without numpy or ONNX Runtime.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
