"""The words that the pages use, each with any lesson that shows it at work."""

from typing import NamedTuple

GLOSSARY = "glossary"
"""Its name among the lessons."""


class Term(NamedTuple):
    title: str
    meaning: str
    lesson: str | None
    settings: tuple[str, ...] = ()
    """Those whose help links here."""


TERMS = {
    "accountant": Term(
        "Accountant",
        "What works out the total ε of many releases. A tight one gives the least ε that is true "
        "at a given δ. A simple sum or a Rényi bound is valid too, and higher.",
        "sequential",
    ),
    "advantage": Term(
        "Advantage",
        "An attack’s true-positive rate less its false-positive rate. If members and non-members "
        "are equally likely, an advantage of 20% means right guesses 60% of the time.",
        "membership",
    ),
    "batch": Term(
        "Batch and dataset size",
        "The dataset is all training records, and a batch is those behind one noisy update. The "
        "same batch is a smaller share of a larger dataset, so each step is less likely to "
        "use a given record.",
        "dpsgd",
        ("batch_size", "dataset_size"),
    ),
    "budget": Term(
        "Budget",
        "The most ε that may be spent on a dataset, over all releases. It does not grow back. A "
        "filter checks each query against it before answering.",
        "budget",
    ),
    "clipping": Term(
        "Clipping norm",
        "The greatest length that DP-SGD lets one record’s gradient have. A longer one is scaled "
        "down. Noise is set in units of this norm, so its value changes accuracy and not ε.",
        "dpsgd",
    ),
    "composition": Term(
        "Composition",
        "Releases about the same people add up to a larger ε: that is sequential composition, and "
        "it covers tuning runs too. Releases about separate groups cost only the largest of their "
        "ε values: that is parallel composition.",
        "sequential",
        ("runs",),
    ),
    "band": Term(
        "Confidence band",
        "A measured curve comes from a limited number of trials. Its 95% band holds the whole of "
        "the true curve in at least 19 experiments out of 20.",
        "membership",
    ),
    "correlated": Term(
        "Correlated noise, DP-FTRL",
        "Noise in which later steps cancel part of what earlier ones added, so that less builds up "
        "in the model. It needs a limit on how often a record takes part, and no sampling.",
        None,
        ("strategy", "bands", "participations", "separation"),
    ),
    "delta": Term(
        "Delta, δ",
        "The chance that ε leaves uncovered: an outcome’s probability is at most exp(ε) times "
        "that on a neighbouring dataset, plus δ. Publishing each record with chance δ would "
        "qualify, so keep δ well below 1 ÷ dataset size. With δ = 0, ε is called pure.",
        "delta",
        ("delta",),
    ),
    "divergence": Term(
        "Δ-divergence",
        "The most that choosing one mechanism over another can add to the best attacker’s chance "
        "of a right guess at who was in the data. Two runs with one ε can differ by this much.",
        "tradeoff",
    ),
    "dpsgd": Term(
        "DP-SGD",
        "Stochastic gradient descent with differential privacy (DP). Each step samples a batch, "
        "clips each record’s gradient, and adds Gaussian noise to their sum.",
        "dpsgd",
    ),
    "entropy": Term(
        "Entropy, bits and nats",
        "Entropy is how much an attacker does not know, and leakage is how much a release lowers "
        "that on average. A bit is one fair coin’s worth. A nat is about 1.44 bits.",
        "floor",
    ),
    "epochs": Term(
        "Epochs and steps",
        "A step is one noisy update. An epoch is as many steps as use each record once, on "
        "average. Every step is a release, so more of them raise ε.",
        "dpsgd",
        ("epochs",),
    ),
    "epsilon": Term(
        "Epsilon, ε",
        "The measure of differential privacy: one record makes any outcome at most exp(ε) times "
        "as likely, plus any δ. Lower is more private. Calling up to 1 strong and above 10 weak is "
        "a convention, and no theorem.",
        "epsilon",
    ),
    "generalization": Term(
        "Generalization",
        "How well a model does on new data, given its error on its training records. A private "
        "model cannot lean much on any one record, which bounds the gap between the two.",
        "overfitting",
        ("training_error",),
    ),
    "group": Term(
        "Group privacy",
        "A guarantee for several records at once, such as all of one person’s. A pure ε for one "
        "record gives k·ε for k of them.",
        "groups",
        ("group_size", "unit"),
    ),
    "encryption": Term(
        "Homomorphic encryption",
        "Encryption under which a server can compute on values that it cannot read. Paillier’s "
        "scheme can add them. It hides the inputs, and not what the result says about them.",
        "encryption",
    ),
    "information": Term(
        "Max-information, κ",
        "A cap, in nats, on how much a trained model says about its whole dataset, but for a small "
        "chance. The smaller it is beside the number of records, the less the model can overfit.",
        "overfitting",
        ("posterior_kl",),
    ),
    "membership": Term(
        "Membership inference",
        "An attack that decides whether a given record was in the data. A limit on it also "
        "limits how far a release can improve on a blind guess at that record.",
        "membership",
    ),
    "neighbours": Term(
        "Neighbouring datasets",
        "Two datasets that a release must not tell apart. They differ by one record added or "
        "removed, by one whose gradients are zeroed, or by one replaced, which can move a sum "
        "twice as far. Using each record once an epoch can hide zeroing, and not removal.",
        "epsilon",
        ("neighbours",),
    ),
    "noise": Term(
        "Noise multiplier, σ",
        "The standard deviation of a step’s noise, divided by the clipping norm. It says how "
        "large the noise is beside the most that one record can add.",
        "dpsgd",
        ("noise_multiplier",),
    ),
    "postprocessing": Term(
        "Post-processing",
        "Anything done to a release without another look at the data. It cannot weaken the "
        "guarantee, so a private model may be queried without limit.",
        "postprocessing",
    ),
    "response": Term(
        "Randomized response",
        "Each person flips their own yes or no with a known chance before they send it. Any one "
        "answer can be denied, and the total can still be estimated.",
        "epsilon",
    ),
    "reconstruction": Term(
        "Reconstruction",
        "An attack that rebuilds a record’s content. It is judged against a blind guess: the best "
        "that can be done from knowing the population, without the release.",
        "floor",
        ("blind_guess",),
    ),
    "sampling": Term(
        "Sampling rate, q",
        "Under Poisson sampling each record joins each step with chance q, independently and in "
        "secret. That doubt lowers ε. Using each record once an epoch earns no such credit.",
        "subsampling",
        ("sampling_rate", "sampling"),
    ),
    "aggregation": Term(
        "Secure aggregation",
        "A protocol by which a server learns the sum of its clients’ values and none of the "
        "terms. It hides the inputs, and not what the sum says about them.",
        "aggregation",
    ),
    "sensitivity": Term(
        "Sensitivity",
        "The most that one record can change a query’s exact answer: 1 for a count. Laplace noise "
        "of scale sensitivity ÷ ε makes the answer ε-private.",
        "parallel",
    ),
    "tradeoff": Term(
        "Trade-off curve",
        "For each share of non-members that an attacker wrongly flags, the false-positive rate, "
        "the largest share of members that any attacker can catch. Guessing gives the diagonal.",
        "tradeoff",
        ("fpr",),
    ),
    "rho": Term(
        "zCDP, ρ",
        "Zero-concentrated differential privacy: a budget that simply adds up over releases. "
        "Gaussian noise of multiplier σ has ρ = 1/(2σ²).",
        None,
    ),
}
TERM_OF_SETTING = {setting: name for name, term in TERMS.items() for setting in term.settings}
