"""Mechanism design: what is the best mechanism against bounded knowledge?"""

import streamlit as st

from dpscope_dashboard.live.component import live_view

METHODS = r"""
**Leakage** (Wu et al., arXiv 2602.00689). A mechanism $W$ turns a dataset $X = (X_1, \dots, X_n)$
into an output $Y$. Of the adversary's prior $P$ we assume only an entropy of at least $b$ bits:

$$L(W, b) = \max_i \; \max_{H(P) \ge b} I(X_i; Y).$$

**The audit.** The lower end is the leakage of one allowed prior, found by an ascent from many
starts. Leakage is not concave in the prior, so that alone could understate it. The upper end is
proved by branch and bound over the posterior. The work is limited, and where it runs out the
interval stays wide. Expect that when each record is flipped, and from about eight outputs.

**The design.** $L$ is convex in $W$, and every allowed prior gives a linear function below it. A
linear programme over such cuts proposes mechanisms, and its multipliers prove that none can do
better than the lower end. The upper end is what the mechanism shown achieves, after an audit.

**The actual ε** is the largest log-ratio of an output's probabilities on two datasets that differ
in one record. The nominal ε only sets the scale of Laplace or exponential noise.

The proofs are evaluated in double precision with an allowance for rounding, not in interval
arithmetic. They are about the table as it was read, so give a small probability with its digits.
"""


def show() -> None:
    live_view("design")
    with st.expander("The maths behind these answers"):
        st.markdown(METHODS)
