"""What can be reproduced. This is apart from the recipes so that `--help` need not import them."""

DEFAULT_EXHIBITS = (
    *("constraints-figure-1", "constraints-figure-2", "constraints-figure-3", "constraints-section-5"),
    *("bias-figure-1", "bias-figure-2", "bias-figure-3", "bias-figure-4", "bias-table-1", "bias-table-2", "claims"),
)
EXHIBITS = (*DEFAULT_EXHIBITS, "experiment")
