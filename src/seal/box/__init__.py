"""The verbs. Each returns one result object, which every interface renders."""
