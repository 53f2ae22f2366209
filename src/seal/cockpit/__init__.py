"""The page and the terminal app. Both draw what `views` makes of the box verbs' results, and decide nothing."""
