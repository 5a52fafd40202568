"""Choose and fit on each fold's training rows, and score its test rows as a hold-out.

It uses only `fscore.select`, so that the interpreter of any release can run it. It reads a pickle
of the table, the folds, a metric and the spec's fields, and prints each fold's trial as JSON.
"""

import json
import pickle
import sys

import fscore

frame, splits, metric, fields = pickle.load(sys.stdin.buffer)
trials = []
for seed, (train, test) in enumerate(splits):
    result = fscore.select(
        frame.iloc[train],
        holdout=frame.iloc[test],
        target="outcome",
        group="patient",
        outer_folds=0,
        seed=seed,
        **fields,
    )
    panel = [int(name[1:]) for name in result.features]
    trials.append((result.holdout.metrics[metric], panel))
print(json.dumps(trials))
