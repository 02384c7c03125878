"""Small classifiers, really trained with DP-SGD. Importing these modules loads torch."""
