"""Tables written on one line, and their entropies."""

import mpmath


def lines(text):
    return text.replace(" / ", "\n") + "\n"


def entropy(*weights):
    shares = [mpmath.mpf(each) / sum(weights) for each in weights if each]
    return float(-sum(share * mpmath.log(share) for share in shares))
