"""Macro-F1 of character n-gram TF-IDF with a linear SVM a label: the bar for any model.

    python benchmarks/linear_baseline.py TRAINING_FILE EVALUATION_FILE

The baseline is given an advantage: its threshold is tuned on the evaluation file.
"""

import sys
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

from harte_core import normalise
from harte_core.metrics import macro_f1
from monitor.ingest.labelled import read_examples


def main(training_file: Path, evaluation_file: Path) -> None:
    training, evaluation = read_examples(training_file), read_examples(evaluation_file)
    grams = TfidfVectorizer(
        analyzer="char", preprocessor=normalise, ngram_range=(1, 3), min_df=2, sublinear_tf=True
    )
    labels = MultiLabelBinarizer()
    svm = OneVsRestClassifier(LinearSVC(class_weight="balanced", random_state=0)).fit(
        grams.fit_transform([row.text for row in training]),
        labels.fit_transform([row.labels for row in training]),
    )
    margins = svm.decision_function(grams.transform([row.text for row in evaluation]))
    truth = labels.transform([row.labels for row in evaluation]).astype(bool)
    best = max(macro_f1(truth, margins >= cut) or 0 for cut in np.arange(-0.8, 0.4, 0.05))
    print(f"macro_f1 {best:.3f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
