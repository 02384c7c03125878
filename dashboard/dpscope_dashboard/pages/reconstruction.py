"""Reconstruction: how much of a record can be recovered?"""

import streamlit as st

from dpscope_dashboard.live.component import live_view

METHODS = r"""
**What is bounded.** The attacker sees every step, and knows the population and all other records.
Training tells them at most $I$ nats about the target. In the chosen space, the floor is on their
mean squared error $D$. A blind guess of the mean errs by $V$, and $\rho = \sqrt{D/V}$. $D$ holds
at the stated confidence, for both bounds at once; $V$, and so $\rho$, are estimates. It is an
average, so a few records can still be exposed, and near-duplicates or a rebalanced sample void it.

**Pairs.** For independent records $Z, Z'$ and any $\lambda > 0$, $D \ge (H_\lambda - I)/2\lambda$,
where $H_\lambda = -\ln \mathbb{E}\,e^{-\lambda\|Z - Z'\|^2}$.

**Blocks** (arXiv 2610.13768). Rotate the record, cut it into blocks of $k$ coordinates, and add
noise of relative variance $\nu^2$. If a block then tells $m$ nats about itself,
$D \ge V_0 \nu^2 (e^{2(m - I)/k} - 1)$, where $V_0$ is the variance of a part that was set aside.

**Attacks.** *Linear-layer inversion* takes the clipped gradient to be the normalised record, and
denoises the sum of all steps. The *prior-aware* attacker designs the gradient as the record's top
principal scores, and returns the posterior mean over a pool of other records. *Gradient matching*
optimises a guess against the clipped, noisy gradients of a small network. Targets, pool and tuning
records are disjoint.

Floors are rounded down.
"""


def show() -> None:
    live_view("reconstruction")
    with st.expander("The maths behind these answers"):
        st.markdown(METHODS)
