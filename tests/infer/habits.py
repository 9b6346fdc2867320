"""The seeded choices that make up one case, and a note of those worth telling."""

from random import Random

import numpy as np


class Habits:
    def __init__(self, seed):
        self.random = Random(seed)
        self.numbers = np.random.default_rng(seed)
        self.traits = []
        self.taken_names = set()

    def sometimes(self, chance, trait=None):
        happens = self.random.random() < chance
        if happens and trait:
            self.traits.append(trait)
        return happens

    def one_of(self, choices):
        return self.random.choice(choices)

    def weighted(self, frequencies):
        """One key of a dictionary that gives each a relative frequency."""
        return self.random.choices(list(frequencies), list(frequencies.values()))[0]

    def trait(self, matter, frequencies):
        choice = self.weighted(frequencies)
        self.traits.append(f"{matter}: {choice}")
        return choice

    def name(self, names):
        """A column name that the case has not used yet."""
        name = self.one_of([name for name in names if name not in self.taken_names])
        self.taken_names.add(name)
        return name

    def shuffled(self, items):
        return self.random.sample(list(items), len(items))
