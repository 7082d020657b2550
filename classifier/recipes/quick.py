"""A linear correction to the descriptions' scores, on the stored embeddings."""

from dataclasses import replace

import keras
import numpy as np

from classifier.backbones import runtime
from classifier.recipes.learned import Learned
from classifier.recipes.linear import fit_linear
from classifier.recipes.prototypes import fit_prototypes
from classifier.recipes.settings import QuickSettings
from classifier.recipes.training import Monitor, Trained, TrainingSet


def train(examples: TrainingSet, settings: QuickSettings, monitor: Monitor | None) -> Trained:
    odds = examples.described.odds(examples.embeddings)
    prototypes = fit_prototypes(examples, odds)
    labels, rows = examples.taught_labels, examples.labelled
    if len(labels) < 2:
        no_change = np.zeros((examples.embeddings.shape[1] + 1, len(labels)), np.float32)
        learned = Learned(labels, *prototypes, no_change[1:], no_change[0], trust=1)
        return Trained(learned, np.ones((len(rows), len(labels))))
    log_odds = np.log(odds[rows][:, examples.taught])
    head = fit_linear(
        examples, examples.embeddings[rows], log_odds, settings, monitor, fits_trust=True
    )
    learned = Learned(labels, *prototypes, head.weights, head.biases, head.trust)
    return Trained(learned, head.second_opinions)


def with_network(examples: TrainingSet, network: keras.Model, monitor: Monitor) -> Trained:
    """A network knows only the taught labels. This recipe decides which frames are for it."""
    monitor.progress(1, "Saving the network")
    around_it = train(examples, QuickSettings(), None)
    return replace(around_it, files=runtime.save_network(network, monitor.folder))
