"""Tables to arrays: the recipe, kinds of data, transforms, metrics and location."""
