/* */
[AGGREGATION] = {{93, 36}},
