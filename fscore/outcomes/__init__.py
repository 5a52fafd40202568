"""All that depends on the kind of outcome: how it is read, predicted and scored."""
