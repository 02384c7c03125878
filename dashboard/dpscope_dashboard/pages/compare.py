"""Compare: which of two mechanisms is safer?"""

import streamlit as st

from dpscope_dashboard.live.component import live_view

METHODS = r"""
**The Δ-divergence** (Kaissis et al., arXiv 2406.08918). An attacker who believes with chance
$\pi$ that a record is a member errs with chance at least
$R(\pi) = \min(\pi, 1-\pi)\,(1 - \delta(|\mathrm{logit}\,\pi|))$. Choosing $B$ over $A$ costs
$\Delta(A\|B) = \max_\pi\,(R_A(\pi) - R_B(\pi))_+$. That is also the least $\kappa$ with
$\mathrm{tpr}_A(\alpha + \kappa) + \kappa \ge \mathrm{tpr}_B(\alpha)$ at every false-positive rate
$\alpha$. It is 0 just when $B$ dominates $A$. The larger of the two directions is a distance.

**Hyper-priors.** With a density $\Psi$ over priors, we take
$\max_\pi \Psi(\pi)\,(R_A - R_B)_+$. This form is our own definition. Jeffreys' density is
$\mathrm{Beta}(\tfrac12, \tfrac12)$, and the U-quadratic one is $12(\pi - \tfrac12)^2$.

**Mechanisms.** Gaussian and Laplace noise act on a query of sensitivity 1. Randomized response
tells one bit truly at odds of $e^\varepsilon$ to 1. The worst case of $(\varepsilon, \delta)$
reveals a record with chance δ and otherwise gives that response. DP-SGD parts follow the
assumptions on the Privacy page. Calibrating scales the noise of all of a side's parts alike.

**Composition.** Replace the summed loss by a normal one of the same mean and variance, to get
$\tilde R$. By the Berry–Esseen inequality $|R - \tilde R| \le \gamma = 0.56 \sum
\mathbb{E}|L - \mathbb{E}L|^3 / (\sum \mathrm{Var}\,L)^{3/2}$, so
$\Delta(A\|B) \le \max_\pi (\tilde R_A - \tilde R_B)_+ + \gamma_A + \gamma_B$.
"""


def show() -> None:
    live_view("compare")
    with st.expander("The maths behind these answers"):
        st.markdown(METHODS)
