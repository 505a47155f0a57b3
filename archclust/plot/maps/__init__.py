"""Where the clusters are: the plan or regional map, and the section."""
