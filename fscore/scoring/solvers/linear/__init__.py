"""Models of a weighted sum of columns with a ridge penalty: logistic, Cox and least squares."""
