"""Explore: what does this run protect, at a glance?"""

import streamlit as st

from dpscope_dashboard.live.component import live_view

METHODS = r"""
**Privacy budget.** One step compares $P = (1-q)\,N(0,\sigma^2) + q\,N(1,\sigma^2)$ with
$Q = N(0,\sigma^2)$. The privacy loss $L = \ln(dP/dQ)$ adds up over the steps, and
$\delta(\varepsilon) = \mathbb{E}\,(1 - e^{\varepsilon - L})_+$, for the worse of adding and
removing a record. (With each record once an epoch, $q = 1$ and there is one step an epoch, for a
record whose gradients are zeroed.) This is tight accounting. Papers mostly quote a Rényi bound,
which is higher: 2.60 for the opening run.

**Reconstruction error.** Training leaks at most $I = \mathbb{E}\,L$ nats about a record. For two
independent records $Z, Z'$ and any $\lambda > 0$, every attacker's mean squared error is at least
$(H_\lambda - I)/2\lambda$, where $H_\lambda = -\ln \mathbb{E}\,e^{-\lambda\|Z - Z'\|^2}$ is
bounded from a sample. A second bound takes over when training leaks much. The floor is for the data
that it names: at first Fashion-MNIST (Xiao, Rasul and Vollgraf, Zalando Research), with pixels from
0 to 1. The Reconstruction page has other data, and takes yours.

**Generalization.** Max-information $\kappa$ measures how strongly the model can depend on its
whole training set. With probability $1 - \eta$, $\mathrm{kl}(\text{training error}\,\|\,
\text{true error}) \le (\kappa + \ln(4\sqrt{n}/\eta))/n$ (Lampert and Zakerinia, arXiv
2605.26222). On average over datasets, the right-hand side is just $I$.

**Trade-off curve.** At a false-positive rate $\alpha$, no attack's true-positive rate exceeds
$\min_\varepsilon\,(e^\varepsilon \alpha + \delta(\varepsilon))$. One pair $(\varepsilon, \delta)$
gives only one of those lines, and so a looser curve.

**Δ-divergence.** For each prior chance that a record is a member, take how much more often the
best attacker guesses right against one run than against the other. Δ is the largest such gap
(Kaissis et al., arXiv 2406.08918).

Ceilings are rounded up and floors are rounded down.
"""


def show() -> None:
    live_view("explore")
    with st.expander("The maths behind these answers"):
        st.markdown(METHODS)
