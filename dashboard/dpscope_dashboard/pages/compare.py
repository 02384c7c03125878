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
We estimate it to within 0.0005, so a figure of 0 does not prove dominance.

**Hyper-priors.** With a density $\Psi$ over priors, we take
$\max_\pi \Psi(\pi)\,(R_A - R_B)_+$. This form is our own definition. Jeffreys' density is
$\mathrm{Beta}(\tfrac12, \tfrac12)$, and the U-quadratic one is $12(\pi - \tfrac12)^2$.

**Mechanisms.** Gaussian and Laplace noise act on a query that one record moves by 1. Randomized
response tells each record's bit truly at odds of $e^\varepsilon$ to 1. The worst case of
$(\varepsilon, \delta)$ reveals a record with chance δ and otherwise gives that response.
Calibrating scales the noise of all of a side's parts alike.

**Assumptions.** Every part follows those on the Privacy page, and runs once in each training run.
A person with $k$ records moves a query by $k$, or by $2k$ if they are replaced, and gives $k$
responses. The worst case is covered only for adding or removing one record.

**Composition.** Replace the summed loss by a normal one of the same mean and variance, to get
$\tilde R$. By the Berry–Esseen inequality $|R - \tilde R| \le \gamma = 0.56 \sum
\mathbb{E}|L - \mathbb{E}L|^3 / (\sum \mathrm{Var}\,L)^{3/2}$, so
$\Delta(A\|B) \le \max_\pi (\tilde R_A - \tilde R_B)_+ + \gamma_A + \gamma_B$.
"""


def show() -> None:
    live_view("compare")
    with st.expander("The maths behind these answers"):
        st.markdown(METHODS)
