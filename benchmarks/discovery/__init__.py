"""False and true findings of `discover` and its peers, where the truth is planted."""
