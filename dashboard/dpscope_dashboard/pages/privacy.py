"""Privacy: what is ε, under which assumptions, and what settings reach my target?"""

import streamlit as st

from dpscope_dashboard.live.component import live_view

METHODS = r"""
**Tight accounting.** One step compares $P = (1-q)\,N(0,\sigma^2) + q\,N(1,\sigma^2)$ with
$Q = N(0,\sigma^2)$. The privacy loss $L = \ln(dP/dQ)$ adds up over steps and runs, and ε is the
least value with $\mathbb{E}\,(1 - e^{\varepsilon - L})_+ \le \delta$, in both directions. The
lower bound takes a set $S$ of outputs, and gives $\varepsilon \ge \ln((P(S) - \delta)/Q(S))$.

**Other accountants.** With the Rényi divergence $D_a$ of the whole run, the classic bound is
$\min_a\,(D_a + \ln(1/\delta)/(a-1))$. Today's conversion takes off $\ln(a)/(a-1) - \ln(1 - 1/a)$.
The central-limit estimate is a Gaussian mechanism with $\mu = q\sqrt{T(e^{1/\sigma^2} - 1)}$.

**Assumptions.** Replacing a record sets $Q = (1-q)\,N(0,\sigma^2) + q\,N(-1,\sigma^2)$. With $k$
records a person, $P$ mixes $N(j,\sigma^2)$ over $j \sim \mathrm{Binomial}(k, q)$. Using each
record once an epoch is a Gaussian mechanism with $\mu = k\sqrt{\lceil\text{epochs}\rceil}/\sigma$,
and twice that if records are replaced. The first covers a record whose gradients are zeroed, and
not one that is really removed, which would shift other records between batches.

**Attack risk.** At a false-positive rate $\alpha$, no attack's true-positive rate exceeds
$\mathrm{tpr}(\alpha) = \min_\varepsilon\,(e^\varepsilon \alpha + \delta(\varepsilon))$. The
advantage is $\delta(0)$. If a blind guess reconstructs a record with chance $b$, no attack does
with a chance above $\mathrm{tpr}(b)$ (Hayes et al., arXiv 2302.07225). μ is the least value with
$\mathrm{tpr}(\alpha) \le \Phi(\Phi^{-1}(\alpha) + \mu)$ (Gomez et al., arXiv 2503.10945).

Ceilings are rounded up and floors are rounded down.
"""


def show() -> None:
    live_view("privacy")
    with st.expander("The maths behind these answers"):
        st.markdown(METHODS)
