"""Generalization: how far can true error exceed training error?"""

import streamlit as st

from dpscope_dashboard.live.component import live_view

METHODS = r"""
**From κ to true error** (Lampert and Zakerinia, arXiv 2605.26222). The $n$ records are independent,
and $\kappa$ bounds the max-information between them and the whole of training, but for a chance
$\beta = \eta/2$. With chance $1 - \eta$, for the prior $\pi$ that DP-SGD learned and every
posterior $\rho$,

$$\mathrm{kl}(\text{training error} \,\|\, \text{true error}) \le
\frac{\mathrm{KL}(\rho\|\pi) + \kappa + \ln(4\sqrt n/\eta)}{n}.$$

A KL of 0 is the DP-SGD model itself. The average case puts the leakage about one record on the
right-hand side. A bound above 90% is shown as no guarantee.

**Bound A.** With $L$ the run's privacy loss and $\psi(l) = (e^{\lambda l} - 1)/\lambda - 1 +
e^{-l}$, $\kappa = n\,\mathrm{CVaR}_{\beta_2}(\psi(L)) + \ln(1/\beta_1)/\lambda$, where
$\beta_1 + \beta_2 = \beta$.

**Bounds B and C** are for $E$ epochs of $T$ fixed batches of $m$ records. Put $\nu = m/\sigma^2$
and $u = \lambda(1 + \lambda)\nu < 1$. Bound B is
$\kappa = ET\nu/2 + E\,\big(T(4u^2 + u/2)/(1 - u) + \ln(E/\beta)\big)/\lambda$. For one epoch, bound
C is $\kappa = \big(\ln(2/\beta) - \tfrac T2 \ln(1 - u)\big)/\lambda + \ln(2/\beta)$.

Each takes its best $\lambda$. dpscope uses the smaller of A and C, whose proofs are in its manual.

**Pure DP** would give $\kappa = n\varepsilon^2/2 + \varepsilon\sqrt{n \ln(2/\beta)/2}$.

**The lab** scales each record by itself alone, so it uses no statistic of the training data. Its
stochastic networks have Gaussian weights, tuned without privacy to make the bound small.
"""


def show() -> None:
    live_view("generalization")
    with st.expander("The maths behind these answers"):
        st.markdown(METHODS)
